// An object that cannot have the home that was asked for is not said to have got it.
// RUN: env SCRATCH_OPTIONS='home=shared;shared-budget=0;policy=eliminate' %amdgpu -DSIZE=40 -Rpass=scratch %s \
// RUN:   -o /dev/null 2>&1 | FileCheck %s
// CHECK: has the home registers{{.*}} to eliminate scratch
#include "../promote/Inputs/histogram.h"
