// A kernel that waits for other blocks keeps its occupancy. One whose loop ends whatever they do is placed.
// DEFINE: %{compile} = %cuda %s -Rpass=scratch -Rpass-missed=scratch -o /dev/null
// RUN: %{compile} -DWAIT='while (*(volatile int *)flag < 8)' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='while (__nvvm_atom_add_gen_i(flag, 0) < 8)' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='while (__nvvm_atom_cas_gen_i(flag, 8, 0) != 8)' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='while (*flag < 8) __nvvm_membar_gl()' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='while (acquire(flag) < 8)' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='while (past_l1(flag) < 8) __nvvm_membar_gl()' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='while (out_of_line(flag) < 8)' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='through_shared(flag)' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='cudaCGSynchronize()' 2>&1 | FileCheck %s
// RUN: %{compile} -DWAIT='while (__nvvm_atom_add_gen_i(flag, 1) < 8)' 2>&1 | FileCheck %s --check-prefix=FREE
// RUN: %{compile} -DWAIT='multiply(flag)' 2>&1 | FileCheck %s --check-prefix=FREE
// CHECK: stays in memory: the kernel may wait for other blocks
// FREE: has the home shared
#include "Inputs/gpu.h"

extern "C" DEVICE void cudaCGSynchronize();

inline DEVICE int acquire(const int *flag) {
  int seen = 0;
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
  return seen;
}

inline DEVICE int past_l1(const int *flag) {
  int seen = 0;
  asm("ld.global.cg.s32 %0, [%1];" : "=r"(seen) : "l"(flag));
  return seen;
}

inline DEVICE __attribute__((noinline)) int out_of_line(const volatile int *flag) { return *flag; }

inline DEVICE void through_shared(const volatile int *flag) {
  SHARED int seen;
  do {
    if (THREAD == 0)
      seen = *flag;
    __syncthreads();
  } while (seen < 8);
}

inline DEVICE void multiply(int *word) {
  for (int old = *word, expected = ~old; old != expected;) {
    expected = old;
    old = __nvvm_atom_cas_gen_i(word, expected, 3 * expected);
  }
}

KERNEL BOUNDS(128) void kernel(const unsigned char *text, unsigned *out, int *flag) {
  out[THREAD] = commonest<64>(text);
#ifdef WAIT
  WAIT;
#endif
  out[THREAD] += *flag;
}
