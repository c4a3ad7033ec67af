// Dynamic shared memory can also be reached without a variable, from the size of the static part.
// RUN: env SCRATCH_OPTIONS='home=shared;max-block-size=64' %amdgpu %s | not grep scratch_shared
// RUN: env SCRATCH_OPTIONS='home=shared;max-block-size=64;shared-budget=32768' %amdgpu %s | grep scratch_shared
#define SIZE 128
#define IN_LOOP ((__attribute__((address_space(3))) unsigned *)(unsigned long)__builtin_amdgcn_groupstaticsize())[i] = 1
#include "Inputs/histogram.h"
