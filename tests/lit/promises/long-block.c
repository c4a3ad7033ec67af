// Inlining may not pile up so many indexed accesses in one block that the back end stalls on them.
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=64' %nvptx %s -DTOP=f8 | FileCheck %s
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=64' %nvptx %s -DTOP=f4 | FileCheck %s --check-prefix=SMALL
// CHECK: define {{.*}} @kernel
// CHECK: call {{.*}} @f8
// SMALL-NOT: call {{.*}} @f4
#ifndef TOP
#define TOP f8
#endif
#define TWICE(name, inner)                                                                                             \
  __attribute__((noinline, unused)) static unsigned name(unsigned *table, unsigned hash) {                             \
    return inner(table, inner(table, hash));                                                                           \
  }

static unsigned exchange(unsigned *table, unsigned hash) {
  unsigned old = table[hash % 48];
  table[hash % 48] = hash;
  return (hash * 16777619) + old;
}
TWICE(f1, exchange)
TWICE(f2, f1)
TWICE(f3, f2)
TWICE(f4, f3)
TWICE(f5, f4)
TWICE(f6, f5)
TWICE(f7, f6)
TWICE(f8, f7)

__attribute__((device_kernel)) void kernel(unsigned *data) {
  unsigned table[48] = {0};
  data[0] = TOP(table, data[__nvvm_read_ptx_sreg_tid_x()]);
}
