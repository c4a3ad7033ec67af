/* The whole boundary between Rust, which decides, and C++, which inspects and rewrites IR. */
#ifndef SCRATCH_FFI_H
#define SCRATCH_FFI_H

#include <llvm-c/TargetMachine.h>
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Borrowed bytes, not terminated. */
typedef struct {
  const char *data;
  size_t size;
} scratch_text;

/* ---- Registration ---- */

/* A module while one of our passes runs on it. */
typedef struct scratch_unit scratch_unit;

typedef struct {
  const void *session;
  /* Whether `pass`, a pipeline element with its parameters, is ours. */
  bool (*owns_pass)(scratch_text pass);
  /* Returns whether the module changed. `optimizing` is false inside an O0 pipeline. */
  bool (*run_pass)(const void *session, scratch_text pass, bool optimizing, scratch_unit *unit);
} scratch_hooks;

/* Adds the named passes to an llvm::PassBuilder, and joins its standard pipelines. */
void scratch_register(void *pass_builder, scratch_hooks hooks);
LLVMModuleRef scratch_unit_module(scratch_unit *unit);
/* Reports an error that concerns the whole module through the host's diagnostics. */
void scratch_unit_error(scratch_unit *unit, scratch_text message);

/* ---- Repair. Each pass returns whether the module changed. ---- */

typedef struct {
  uint32_t alloca_space;
  /* The address space that can point into any other. */
  uint32_t generic_space;
  /* The space of allocas that stand for registers, and stay where they are; UINT32_MAX if there is none. */
  uint32_t register_space;
} scratch_spaces;

bool scratch_lower_alloca(scratch_unit *unit, scratch_spaces spaces);
bool scratch_move_allocas(scratch_unit *unit, scratch_spaces spaces);
bool scratch_repair_byval(scratch_unit *unit, scratch_spaces spaces);
bool scratch_split_i128(scratch_unit *unit, scratch_spaces spaces);
/* As above, but leaves what it cannot split to a later run, in case the optimiser removes it. */
bool scratch_split_i128_early(scratch_unit *unit, scratch_spaces spaces);
bool scratch_guard_promotion(scratch_unit *unit, scratch_spaces spaces);

#include "ffi_driver.h"

#ifdef __cplusplus
}
#endif

#endif
