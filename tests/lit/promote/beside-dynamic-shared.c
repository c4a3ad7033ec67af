// A kernel with dynamic shared memory gets none of ours, unless the user grants a budget.
// RUN: env SCRATCH_OPTIONS='home=shared;max-block-size=128' %nvptx %s | not grep scratch_shared
// RUN: env SCRATCH_OPTIONS='home=shared;max-block-size=128;shared-budget=16384' %nvptx %s | FileCheck %s
// CHECK: @scratch_shared = internal addrspace(3) global [4096 x i32]
extern __attribute__((address_space(3))) unsigned dynamic[];
#define IN_LOOP dynamic[i] = 1
#include "Inputs/histogram.h"
