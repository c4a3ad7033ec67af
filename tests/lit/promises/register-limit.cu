// ptxas drops -maxrregcount for a kernel with a cap or a bound of its own, so ours repeat the user's limit.
// DEFINE: %{assemble} = llc -mcpu=sm_90 -mattr=+ptx80 -o %t.ptx && ptxas -v -maxrregcount=32 -arch=sm_90 %t.ptx -o %t.cubin
// RUN: env SCRATCH_OPTIONS='home=shared;max-registers=32' %cuda %s | %{assemble} 2>&1 | FileCheck %s
// RUN: env SCRATCH_OPTIONS='home=shared;max-registers=32;max-block-size=128' %cuda %s | %{assemble} 2>&1 | FileCheck %s
// CHECK: Used 32 registers
#include "Inputs/gpu.h"

KERNEL void kernel(const unsigned char *text, float *out, int rounds) {
  float state[28], sum = 0;
#pragma unroll
  for (int i = 0; i < 28; i++)
    state[i] = out[i * rounds + THREAD];
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int i = 0; i < 28; i++)
      state[i] = state[i] * state[(i + 7) % 28] + 1;
  }
#pragma unroll
  for (float word : state)
    sum += word;
  out[THREAD] = sum + (float)commonest<32>(text);
}
