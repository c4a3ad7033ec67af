// Threads that wait for each other must all run the same copy, so the guard tests the block's size.
// RUN: env SCRATCH_OPTIONS=block-size=128 %nvptx %s | FileCheck %s
// CHECK: define
// CHECK-NOT: sreg.tid
// CHECK: sreg.ntid.z
// CHECK-NOT: sreg.tid
// CHECK: br i1
// CHECK: addrspace(3)
#define IN_LOOP __syncthreads()
#include "Inputs/histogram.h"
