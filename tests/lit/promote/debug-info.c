// A debugger must not be told that a moved variable is still in the alloca, which the original code keeps using.
// RUN: %nvptx -g -Xclang -debug-info-kind=limited %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS=policy=off %nvptx -g -Xclang -debug-info-kind=limited %s | not FileCheck %s
// CHECK: alloca [32 x i32]
// CHECK-NOT: #dbg_{{declare|assign}}({{.*}}ptr %
#include "Inputs/histogram.h"
