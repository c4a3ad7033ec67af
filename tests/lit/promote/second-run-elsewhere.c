// A second run plans again if the target or the launch bounds have changed.
// RUN: env SCRATCH_OPTIONS=policy=off %nvptx -DSIZE=64 %s -o %t.ll
// RUN: echo 'format = 1' > %t.toml && echo 'extends = "sm_90"' >> %t.toml && echo 'shared.per-block = 0' >> %t.toml
// RUN: %opt -S -passes='scratch<target=%t.toml>' %t.ll -o %t.once.ll
// RUN: FileCheck %s --check-prefix=ONCE < %t.once.ll
// RUN: %opt -S -passes='scratch<target=sm_90>' %t.once.ll | FileCheck %s
// RUN: sed 's/"scratch-placed"/"nvvm.maxntid"="32" &/' %t.once.ll \
// RUN:   | %opt -S -passes='scratch<target=%t.toml>' -pass-remarks=scratch -pass-remarks-missed=scratch 2>&1 | FileCheck %s --check-prefix=BOUND
// ONCE: alloca [64 x i32]
// ONCE: "scratch-placed"
// CHECK: @scratch_shared
// BOUND: (256 B) {{has the home|stays in memory: no home}}
#include "Inputs/histogram.h"

__attribute__((device_kernel)) void changes(unsigned *data) {
  unsigned table[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8};
  table[11] = data[0];
  data[THREAD] = table[data[THREAD] % 12];
}
