// OptiX allows its programs no shared memory, and sets their register limit itself.
// RUN: env SCRATCH_OPTIONS='shared-budget=48K' %cuda %s -DNAME=__raygen__count | FileCheck %s
// RUN: env SCRATCH_OPTIONS='shared-budget=48K' %cuda %s -DASKS | FileCheck %s
// RUN: env SCRATCH_OPTIONS='shared-budget=48K' %cuda %s | FileCheck %s --check-prefix=PLAIN
// CHECK-NOT: {{scratch_shared|maxnreg}}
// PLAIN: @scratch_shared
#include "Inputs/gpu.h"
#ifndef NAME
#define NAME kernel
#endif

KERNEL void NAME(const unsigned char *text, unsigned *out) {
  unsigned index = 0;
#ifdef ASKS
  asm("call (%0), _optix_get_launch_index_x, ();" : "=r"(index));
#endif
  out[index] = commonest<16>(text);
}
