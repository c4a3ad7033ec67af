// For AMDGPU's back end, assembly may call any function whose address is taken, so the kernel is given `tile` too.
// RUN: env SCRATCH_OPTIONS=home=shared %hip %s | llc -o /dev/null
// RUN: env SCRATCH_OPTIONS=home=shared %hip %s -DBINS=64 | llc | FileCheck %s
// CHECK: .amdhsa_group_segment_fixed_size 491{{..}}
#include "Inputs/gpu.h"
#ifndef BINS
#define BINS 256
#endif

DEVICE int exchange(int value) {
  SHARED int tile[8192];
  tile[THREAD * 32UL] = value;
  __builtin_amdgcn_s_barrier();
  return tile[value % 8192];
}
DEVICE int (*operation)(int) = exchange;

KERNEL BOUNDS(64) void kernel(const unsigned char *text, unsigned *out) {
  out[THREAD] = commonest<BINS>(text);
  asm volatile("s_nop 0");
}
