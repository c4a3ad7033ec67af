// Assembly that defines a name is not copied: not for larger blocks, nor by unrolling.
// RUN: env SCRATCH_OPTIONS=block-size=128 %nvptx %s -DTEXT='".reg .u32 once;"' | FileCheck %s
// RUN: env SCRATCH_OPTIONS=block-size=128 %nvptx %s -DTEXT='"once: mov.u32 r, 0;"' | FileCheck %s
// RUN: env SCRATCH_OPTIONS=block-size=128 %nvptx %s -DTEXT='"{ .reg .u32 once; }"' \
// RUN:   | FileCheck %s --check-prefix=COPIED
// RUN: env SCRATCH_OPTIONS=block-size=128 %nvptx %s -DTEXT='"prefetch.global.L2::evict_last [once];"' \
// RUN:   | FileCheck %s --check-prefix=COPIED
// RUN: env SCRATCH_OPTIONS=home=registers %nvptx %s -DRING -DTEXT='".reg .u32 once;"' | FileCheck %s
// RUN: env SCRATCH_OPTIONS=home=registers %nvptx %s -DRING -DTEXT='"{ .reg .u32 once; }"' \
// RUN:   | FileCheck %s --check-prefix=COPIED
// CHECK: asm {{.*}}once
// CHECK-NOT: asm {{.*}}once
// COPIED-COUNT-2: asm {{.*}}once
#ifdef RING
__attribute__((device_kernel)) void ring(const unsigned *in, unsigned *out, int count) {
  unsigned last[8] = {0};
  for (int i = 0; i < count; i++) {
    __asm__ volatile(TEXT);
    out[i] = last[(i + 3) & 7];
    last[i & 7] = in[i];
  }
}
#else
#ifndef TEXT
#define TEXT ""
#endif
#define IN_LOOP __asm__ volatile(TEXT)
#include "Inputs/histogram.h"
#endif
