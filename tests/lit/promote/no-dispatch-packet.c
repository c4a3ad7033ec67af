// Outside HSA there is no dispatch packet to find a thread's place from, so there is no shared memory.
// RUN: env SCRATCH_OPTIONS='home=shared;max-block-size=64' %amdgpu --target=amdgcn-amd-amdpal %s | not grep scratch_shared
#define SIZE 64
#include "Inputs/histogram.h"
