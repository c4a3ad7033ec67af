// A block too large for the shared memory takes turns at it, unless a thread might be waiting for a later one.
// RUN: %nvptx -DSIZE=64 %s | FileCheck %s
// RUN: %nvptx -DSIZE=64 '-DIN_LOOP=while (!*(volatile unsigned *)out)' %s | FileCheck %s --check-prefix=POLLS --implicit-check-not=barrier
// RUN: %nvptx -DSIZE=64 '-DIN_LOOP=while (__atomic_exchange_n(out, 1, 0))' %s | FileCheck %s --check-prefix=POLLS --implicit-check-not=barrier
// RUN: %nvptx -DSIZE=64 '-DIN_LOOP=while (!*out) __atomic_thread_fence(5)' %s | FileCheck %s --check-prefix=POLLS --implicit-check-not=barrier
// CHECK: @scratch_shared = {{.*}} [8192 x i32]
// CHECK-COUNT-2: call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
// POLLS: @scratch_shared
#include "Inputs/histogram.h"
