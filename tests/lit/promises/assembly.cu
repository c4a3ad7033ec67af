// Inline assembly may take an address as an integer, declare shared memory or call.
// RUN: env SCRATCH_OPTIONS=policy=eliminate %cuda %s -DTAKES_ADDRESS | FileCheck %s
// RUN: %cuda %s -DTEXT='".shared .b8 own[40000];"' | FileCheck %s
// RUN: %cuda %s -DTEXT='"{ .reg .u32 n; mov.u32 n, %%dynamic_smem_size; }"' | FileCheck %s
// RUN: %cuda %s -DTEXT='"call elsewhere;"' | FileCheck %s
// RUN: %cuda %s -DTEXT='"{ .reg .u32 p; mov.u32 p, named; }"' -DNAMED | FileCheck %s
// RUN: %cuda %s -DTEXT='"pmevent 1;"' | FileCheck %s --check-prefix=HARMLESS
// CHECK-NOT: @scratch_shared
// CHECK: define {{.*}} @kernel
// HARMLESS: @scratch_shared
#include "Inputs/gpu.h"

#ifdef NAMED
SHARED __attribute__((used)) unsigned named[10000];
#endif

KERNEL BOUNDS(128) void kernel(const unsigned char *text, unsigned *out) {
#ifdef TAKES_ADDRESS
  unsigned counts[32] = {}, word = 0;
  for (unsigned i = 0; i < out[0]; i++)
    counts[text[i * 128 + THREAD] & 31] += i;
  asm volatile("{ .reg .u64 p; cvta.to.local.u64 p, %1; ld.local.u32 %0, [p]; }"
               : "=r"(word)
               : "l"((unsigned long long)&counts[out[THREAD] & 31])
               : "memory");
  out[THREAD] = word;
#else
  out[THREAD] = commonest<64>(text);
#endif
#ifdef TEXT
  asm volatile(TEXT);
#endif
}
