/* Compiles PTX or LLVM IR with placement, in process. Link with -lscratch_c.
 *
 * There is nothing to start or stop, and calls share no state: any number of threads may compile at once.
 * LLVM itself ends the process on some corrupt bitcode, and on IR that a back end cannot select. */

#ifndef SCRATCH_C_H
#define SCRATCH_C_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every pointer stays valid until scratch_free_result. */
typedef struct {
  /* Null on success. Otherwise the cause, and the rest is empty. */
  const char *error;
  /* A zero follows it, which output_size does not count. */
  const char *output;
  size_t output_size;
  /* JSON: each function's objects, with their homes and reasons. */
  const char *report;
  /* One a line. */
  const char *warnings;
} scratch_result;

typedef enum { SCRATCH_EMIT_IR, SCRATCH_EMIT_BITCODE, SCRATCH_EMIT_ASSEMBLY, SCRATCH_EMIT_OBJECT } scratch_emit;

/* For both functions, `options` is written as SCRATCH_OPTIONS is, which supplies those left unset. It may be null, and
 * so may the path. The result is never null. */

/* `ptxas` is the path of NVIDIA's assembler. Without it, registers are only estimated. */
scratch_result *scratch_compile_ptx(const void *ptx, size_t size, const char *options, const char *ptxas);

/* `ir` is text or bitcode. `libdevice` is the path of libdevice.10.bc, for a module that calls it. */
scratch_result *scratch_compile_ir(const void *ir, size_t size, const char *options, scratch_emit emit,
                                   const char *libdevice);

/* Takes null too. */
void scratch_free_result(scratch_result *result);

#ifdef __cplusplus
}
#endif

#endif
