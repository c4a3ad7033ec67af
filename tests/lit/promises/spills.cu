// Under a cap, ptxas starts all these loads at once and spills. So `speed` leaves the kernel, and says what helps.
// DEFINE: %{assemble} = llc -mcpu=sm_90 -mattr=+ptx80 -o %t.ptx && ptxas -v -arch=sm_90 %t.ptx -o %t.cubin
// RUN: %cuda %s -Rpass-missed=scratch 2> %t.remarks | %{assemble} 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY < %t.remarks
// RUN: %cuda %s -DBOUND='BOUNDS(128)' | %{assemble} 2>&1 | FileCheck %s --check-prefixes=CHECK,BOUND
// BOUND: {{ }}0 bytes stack frame
// CHECK: {{ }}0 bytes spill stores
// WHY: could make it spill; help: give the kernel its block size as a launch bound
#include "Inputs/gpu.h"
#ifndef BOUND
#define BOUND
#endif

KERNEL BOUND void kernel(const unsigned *in, unsigned *out) {
  const unsigned *own = in + THREAD * 3UL;
  unsigned hash = own[0], words[32] = {};
  unsigned long long longs[32];
  for (int i = 0; i < 32; i++)
    longs[i] = own[i + 2];
  for (int i = 0; i < 32; i++) {
    longs[i] = out[1024 + THREAD * 6 + i % 6];
    words[own[300 - i] % 32] -= longs[i] & 63;
  }
  for (unsigned i = 0; i < in[4] % 33; i++)
    hash = hash * 31 + words[i];
  for (unsigned i = 0; i < in[6] % 33; i++)
    hash = hash * 31 + longs[i];
  out[THREAD] = hash;
}
