// A block too large for the shared memory takes turns at it, unless a thread might be waiting for a later one.
// RUN: %nvptx -DSIZE=64 %s | FileCheck %s
// RUN: %nvptx -DSIZE=52 %s | FileCheck %s --check-prefix=GRID
// DEFINE: %{polls} = %s | FileCheck %s --check-prefix=POLLS --implicit-check-not=barrier
// RUN: %nvptx -DSIZE=64 '-DIN_LOOP=while (!*(volatile SHARED unsigned *)&flag)' %{polls}
// RUN: %nvptx -DSIZE=64 '-DIN_LOOP=while (__atomic_exchange_n(&flag, 1, 0))' %{polls}
// RUN: %nvptx -DSIZE=64 '-DIN_LOOP=__atomic_thread_fence(5)' %{polls}
// CHECK: @scratch_shared = {{.*}} [8192 x i32]
// CHECK-COUNT-2: call void @llvm.nvvm.barrier.{{cta.sync.all|sync}}(i32 0)
// GRID: icmp ugt i64 %{{.*}}, 131071
// POLLS: @scratch_shared
#define SHARED __attribute__((address_space(3)))
static SHARED __attribute__((loader_uninitialized)) unsigned flag;
#include "Inputs/histogram.h"
