// In CU mode, and with waves of 64, a block of 1,024 has other registers than the descriptor's figures give.
// DEFINE: %{compile} = env SCRATCH_OPTIONS=policy=eliminate %clang -O3 -S -o - -nogpulib -nogpuinc \
// DEFINE:   --offload-device-only --offload-arch=gfx1100 -fpass-plugin=%plugin %s
// RUN: %{compile} | FileCheck %s --check-prefix=FREED
// RUN: %{compile} -mwavefrontsize64 | FileCheck %s --check-prefix=FREED
// RUN: %{compile} -mcumode | FileCheck %s
// RUN: %{compile} -mcumode -mwavefrontsize64 | FileCheck %s
// FREED: ScratchSize: 0
// CHECK: .vgpr_spill_count: 0
#include "Inputs/gpu.h"

KERNEL void kernel(const unsigned char *text, unsigned *out) { out[THREAD] = commonest<100>(text); }
