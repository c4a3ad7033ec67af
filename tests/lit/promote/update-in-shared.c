// NVIDIA's shared memory adds to a word by itself.
// RUN: env SCRATCH_OPTIONS='max-block-size=128' %nvptx %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS='max-block-size=128;fuse-updates=off' %nvptx %s | not grep atomicrmw
// CHECK: atomicrmw add ptr addrspace(3) {{.*}} syncscope("singlethread") monotonic
#include "Inputs/histogram.h"
