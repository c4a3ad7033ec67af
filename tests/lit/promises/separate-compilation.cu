// nvlink holds each callee's registers against the limit of every kernel that may reach it, in whichever module.
// DEFINE: %{flags} =
// DEFINE: %{part} = %cuda -fgpu-rdc %s %{flags}
// DEFINE: %{assemble} = llc -mcpu=sm_90 -mattr=+ptx80 -o %t.ptx && ptxas -c -arch=sm_90 %t.ptx -o
// DEFINE: %{link} = %{part} -DCALLER | %{assemble} %t.caller.cubin && %{part} | %{assemble} %t.callee.cubin && \
// DEFINE:   nvlink -arch=sm_90 %t.caller.cubin %t.callee.cubin -o %t.cubin
// RUN: %{link}
// REDEFINE: %{flags} = -DTHROUGH_POINTER
// RUN: %{link}
// RUN: export SCRATCH_OPTIONS='policy=eliminate;max-block-size=1024'
// RUN: %{link}
// REDEFINE: %{flags} = -Rpass-missed=scratch 2> %t.remarks
// RUN: %{link}
// RUN: FileCheck %s < %t.remarks
// CHECK: a kernel in another module may call this function
#include "Inputs/gpu.h"

DEVICE __attribute__((const)) double needs_many_registers(double seed, int rounds);
DEVICE unsigned has_an_array(const unsigned char *text);
extern DEVICE unsigned (*pointer)(const unsigned char *);

#ifdef CALLER
KERNEL void unbounded(const unsigned char *text, double *out) {
  out[THREAD] = needs_many_registers(out[THREAD], (int)commonest<32>(text));
}

KERNEL BOUNDS(256, 6) void limited(const unsigned char *text, unsigned *out) {
#ifdef THROUGH_POINTER
  out[THREAD] = pointer(text);
#else
  out[THREAD] = has_an_array(text);
#endif
}
#else
DEVICE double needs_many_registers(double seed, int rounds) {
  double state[40], sum = 0;
#pragma unroll
  for (int i = 0; i < 40; i++)
    state[i] = seed + i;
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int i = 0; i < 40; i++)
      state[i] = state[i] * state[(i + 7) % 40] + seed;
  }
#pragma unroll
  for (double word : state)
    sum += word;
  return sum;
}

DEVICE unsigned has_an_array(const unsigned char *text) { return commonest<24>(text); }

#ifdef THROUGH_POINTER
static DEVICE unsigned hidden(const unsigned char *text) { return commonest<24>(text) + 1; }
DEVICE unsigned (*pointer)(const unsigned char *) = hidden;
#endif
#endif
