// The hint lays shared memory out for its size, and gives the kernel no bound that would refuse a larger launch.
// RUN: env SCRATCH_OPTIONS=block-size=64 %nvptx -DSIZE=48 %s | FileCheck %s --implicit-check-not=maxntid
// RUN: env SCRATCH_OPTIONS=block-size=64 %amdgpu -DSIZE=48 %s | FileCheck %s --implicit-check-not='"1,64"'
// CHECK: @scratch_shared = {{.*}} [3072 x i32]
// CHECK: alloca [48 x i32]
#include "Inputs/histogram.h"
