// An annotation that cannot be met is an error with the reason, but not in a build that does not optimise.
// RUN: env SCRATCH_OPTIONS=max-block-size=128 not %nvptx -I%root/cpp/include -g -Xclang -debug-info-kind=limited %s -o /dev/null 2>&1 | FileCheck %s
// RUN: %nvptx -I%root/cpp/include -O0 %s -o /dev/null
// CHECK: `bins` (512 B) cannot have shared memory: 128 threads need 65536 B of shared memory, 49152 B are free
// CHECK-SAME: launch blocks of at most 64 threads
#include <scratch.h>
#define ON_ARRAY SCRATCH_SHARED
#define SIZE 128
#define IN_LOOP __syncthreads()
#include "Inputs/histogram.h"
