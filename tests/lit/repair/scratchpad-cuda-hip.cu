// The header serves both sides of CUDA and HIP, with the element's alignment and the array's own type.
// DEFINE: %{compile} = %clang -O0 -fpass-plugin=%plugin -I %root/cpp/include -nogpuinc -nogpulib -S -emit-llvm -o -
// RUN: %{compile} -x cuda --cuda-device-only --offload-arch=sm_90 %s | FileCheck %s --implicit-check-not=scratch.alloca
// RUN: %{compile} -x cuda --cuda-host-only %s | FileCheck %s --implicit-check-not=scratch.alloca
// RUN: %{compile} -x hip --cuda-device-only --offload-arch=gfx942 %s | FileCheck %s --check-prefixes=CHECK,HIP
// RUN: not %{compile} -x cuda --cuda-host-only -DOWNING %s 2>&1 | FileCheck %s --check-prefix=OWNING
#include <scratch.h>

struct alignas(32) Cell {
  double value;
#ifdef OWNING
  // OWNING: a scratchpad holds plain data only
  ~Cell() {}
#endif
};

// CHECK: alloca [192 x i8], align 32
// HIP-SAME: addrspace(5)
__attribute__((host, device)) double pick(int i, double x) {
  SCRATCH_PAD(Cell, cells, 2, 3);
  static_assert(sizeof cells == 6 * sizeof(Cell));
  cells[1][i].value = x;
  return cells[1][2].value;
}
