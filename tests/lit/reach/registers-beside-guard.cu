// Threads beyond the entry guard keep scratch only for what the others have in shared memory.
// RUN: env SCRATCH_OPTIONS=home=shared %cuda -fno-discard-value-names -Rpass=scratch %s 2>%t | FileCheck %s --implicit-check-not=alloca
// RUN: FileCheck %s --check-prefix=REMARK < %t
// CHECK: %counts{{.*}} = alloca [32 x i32]
// CHECK: scratch.original:
// REMARK-DAG: `counts` (128 B) has the home split
// REMARK-DAG: `few` (8 B) has the home registers
#include "../promises/Inputs/gpu.h"

KERNEL void beside(const unsigned char *text, unsigned *out) {
  __attribute__((annotate("scratch.registers"))) unsigned few[2] = {out[0], out[1]};
  few[text[THREAD] & 1] += commonest<32>(text);
  out[THREAD] = few[0] * few[1];
}
