// NVIDIA's shared memory adds to a word by itself.
// RUN: env SCRATCH_OPTIONS='max-block-size=128' %nvptx %s | FileCheck %s
// CHECK: atomicrmw add ptr addrspace(3) {{.*}} syncscope("singlethread") monotonic
#include "Inputs/histogram.h"
