// A full link gives shared variables their addresses before placement runs. The result must still compile.
// RUN: %clang -O3 -flto -c -nogpulib --target=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o %t.bc
// RUN: env SCRATCH_OPTIONS='policy=eliminate;home=shared;max-block-size=64' %opt -passes='lto<O3>' %t.bc | llc \
// RUN:   | FileCheck %s
// CHECK: .amdhsa_kernel histogram
// CHECK: .amdhsa_private_segment_fixed_size 0
#define SIZE 64
#include "Inputs/histogram.h"

static __attribute__((address_space(3), loader_uninitialized)) unsigned tile[64];

__attribute__((device_kernel)) void neighbour(unsigned *out, int from) {
  tile[THREAD] = out[THREAD];
  __builtin_amdgcn_s_barrier();
  out[THREAD] = tile[from];
}
