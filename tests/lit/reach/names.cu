// A remark names the kernel, the GPU and the variable, though the IR has no names, and is made once for all inlined copies.
// RUN: env SCRATCH_OPTIONS=policy=off %cuda -Rpass-missed=scratch -fno-caret-diagnostics %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark
// CHECK-DAG: remark: in `twice` for sm_90, `counts` (128 B)
// CHECK-DAG: remark: in `twice` for sm_90, `low` (32 B)
// CHECK-DAG: remark: in `twice` for sm_90, `high` (32 B)
#include "../promises/Inputs/gpu.h"

KERNEL void twice(const unsigned char *text, unsigned *out) {
  unsigned low[8] = {}, high[8] = {};
  low[commonest<32>(text) & 7] = 1;
  high[commonest<32>(text + 1) & 7] = 2;
  out[THREAD] = low[text[0] & 7] + high[text[1] & 7];
}
