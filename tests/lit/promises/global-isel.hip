// GlobalISel keeps some divergent phis in scalar registers, and registers as a home make such phis.
// RUN: env SCRATCH_OPTIONS=policy=eliminate %hip %s -fglobal-isel -Rpass-missed=scratch 2>&1 | FileCheck %s
// RUN: env SCRATCH_OPTIONS=policy=eliminate %hip %s -mllvm -global-isel=0 | not grep alloca
// CHECK: stays in memory: GlobalISel
// CHECK: alloca [40 x i32]
#include "Inputs/gpu.h"

KERNEL BOUNDS(256) void kernel(const unsigned *in, unsigned *out) {
  unsigned words[40] = {};
  if (in[THREAD] & 1)
    words[__builtin_amdgcn_workgroup_id_x() % 40] = 7;
  for (int i = 0; i < 40; i++)
    out[THREAD * 40 + i] = words[i];
}
