// A launcher may pass dynamic bytes to a kernel that does not use them, so a module that declares any gets none added.
// RUN: %cuda %s -DUSED=true | FileCheck %s
// RUN: %cuda %s -DUSED='THREAD > 4096' | FileCheck %s
// RUN: env SCRATCH_OPTIONS=shared-budget=32K %cuda %s -DUSED=true | FileCheck %s --check-prefix=GRANTED
// CHECK-NOT: @scratch_shared
// GRANTED: @scratch_shared
#include "Inputs/gpu.h"
#ifndef USED
#define USED false
#endif

template <bool Stages> __attribute__((global)) BOUNDS(128) void kernel(const unsigned char *text, unsigned *out) {
  extern SHARED unsigned stage[];
  unsigned best = commonest<64>(text);
  if (Stages && (USED)) {
    stage[THREAD] = best;
    __syncthreads();
    best = stage[THREAD ^ 1];
  }
  out[THREAD] = best;
}

template __attribute__((global)) void kernel<true>(const unsigned char *, unsigned *);
template __attribute__((global)) void kernel<false>(const unsigned char *, unsigned *);
