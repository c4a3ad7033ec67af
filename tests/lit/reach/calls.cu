// Calls that leave a kernel's array free to move, and the object of a path that never returns, which stays.
// RUN: env SCRATCH_OPTIONS=block-size=128 %cuda -Rpass=scratch -Rpass-missed=scratch %s -o %t.ll 2>&1 | FileCheck %s
// RUN: llc -mcpu=sm_90 -mattr=+ptx80 %t.ll -o %t.ptx
// RUN: ptxas -c -arch=sm_90 %t.ptx -o %t.o
#include "../promises/Inputs/gpu.h"

DEVICE __attribute__((noreturn)) void die();
DEVICE __attribute__((noreturn)) void panic() asm("_ZN4core9panicking18panic_bounds_check17h0123456789abcdefE");
static DEVICE __attribute__((noinline)) unsigned own(unsigned value) { return value * value / (value + 7); }
DEVICE __attribute__((noinline)) unsigned exported(unsigned value) { return value * value / (value + 9); }

// CHECK: in `dying` {{.*}} `counts` (128 B) has the home shared
KERNEL BOUNDS(128) void dying(const unsigned char *text, unsigned *out) {
  if ((out[THREAD] = commonest<32>(text)) == 9)
    die();
}

// CHECK: in `panicking` {{.*}} `counts` (128 B) has the home
KERNEL void panicking(const unsigned char *text, unsigned *out) {
  if ((out[THREAD] = commonest<32>(text)) == 9)
    panic();
}

// CHECK: in `calling` {{.*}} `counts` (128 B) has the home
KERNEL void calling(const unsigned char *text, unsigned *out) { out[THREAD] = own(commonest<32>(text)); }

// CHECK: in `linking` {{.*}} `counts` (128 B) stays in memory: the kernel has no launch bound
KERNEL void linking(const unsigned char *text, unsigned *out) { out[THREAD] = exported(commonest<32>(text)); }

// CHECK: in `trapping` {{.*}} `counts` (128 B) stays in memory: only a path that never returns uses it
KERNEL BOUNDS(128) void trapping(const unsigned char *text, volatile unsigned *out) {
  if (out[THREAD] == 0) {
    out[THREAD] = commonest<32>(text);
    __builtin_trap();
  }
}
