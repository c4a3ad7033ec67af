/* Uses the whole interface as a front end would. Arguments: a file of IR, then the paths of libdevice and ptxas. */

#include "../include/scratch_c.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                                               \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                                          \
      exit(1);                                                                                                         \
    }                                                                                                                  \
  } while (0)

static char ir[1 << 16];
static size_t ir_size;
static const char *libdevice;

static scratch_result *succeeded(scratch_result *result) {
  if (result->error)
    fprintf(stderr, "%s\n", result->error);
  CHECK(!result->error && result->output[result->output_size] == 0);
  return result;
}

static void fails(scratch_result *result, const char *cause) {
  CHECK(result->error && result->output_size == 0);
  if (!strstr(result->error, cause))
    fprintf(stderr, "%s\n", result->error);
  CHECK(strstr(result->error, cause));
  scratch_free_result(result);
}

static void *to_ptx(void *options) {
  return succeeded(scratch_compile_ir(ir, ir_size, options, SCRATCH_EMIT_ASSEMBLY, libdevice));
}

int main(int count, char **words) {
  CHECK(count == 4);
  FILE *file = fopen(words[1], "rb");
  CHECK(file && (ir_size = fread(ir, 1, sizeof ir, file)) > 0);
  libdevice = words[2];

  /* Threads with different options do not disturb each other. */
  char *options[] = {"target=sm_90 policy=off", "target=sm_90 policy=eliminate max-block-size=128"};
  pthread_t threads[4];
  scratch_result *results[4];
  for (int i = 0; i < 4; i++)
    CHECK(!pthread_create(&threads[i], NULL, to_ptx, options[i % 2]));
  for (int i = 0; i < 4; i++)
    CHECK(!pthread_join(threads[i], (void **)&results[i]));
  const scratch_result *stock = results[0], *placed = results[1];
  CHECK(!strcmp(stock->output, results[2]->output) && !strcmp(placed->output, results[3]->output));
  CHECK(strstr(stock->output, "__local_depot") && !strstr(placed->output, "__local_depot"));
  CHECK(!strstr(placed->output, "__nv_") && strstr(placed->report, "\"scratch_free\":true"));

  scratch_result *from_ptx = succeeded(scratch_compile_ptx(stock->output, stock->output_size, options[1], words[3]));
  CHECK(!strstr(from_ptx->output, "ld.local") && strstr(from_ptx->report, "\"scratch_free\":true"));

  scratch_result *bitcode = succeeded(scratch_compile_ir(ir, ir_size, NULL, SCRATCH_EMIT_BITCODE, NULL));
  CHECK(!memcmp(bitcode->output, "BC", 2));
  scratch_result *unlinked =
      succeeded(scratch_compile_ir(bitcode->output, bitcode->output_size, NULL, SCRATCH_EMIT_ASSEMBLY, NULL));
  CHECK(strstr(unlinked->warnings, "libdevice"));

  fails(scratch_compile_ir(NULL, 0, NULL, SCRATCH_EMIT_IR, NULL), "empty");
  fails(scratch_compile_ir("nonsense", 8, NULL, SCRATCH_EMIT_IR, NULL), "input:1:1");
  fails(scratch_compile_ir(ir, ir_size, "polcy=off", SCRATCH_EMIT_IR, NULL), "policy");
  fails(scratch_compile_ir(ir, ir_size, NULL, (scratch_emit)-1, NULL), "scratch_emit");
  fails(scratch_compile_ir(ir, ir_size, NULL, SCRATCH_EMIT_ASSEMBLY, words[1]), "libdevice");
  fails(scratch_compile_ptx("nonsense", 8, NULL, NULL), "line 1");
  fails(scratch_compile_ptx(stock->output, stock->output_size, "home=memory deny", NULL), "scratch");

  for (int i = 0; i < 4; i++)
    scratch_free_result(results[i]);
  scratch_free_result(from_ptx);
  scratch_free_result(bitcode);
  scratch_free_result(unlinked);
  scratch_free_result(NULL);
  return fclose(file);
}
