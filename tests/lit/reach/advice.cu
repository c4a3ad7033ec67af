// Each piece of advice is given, and then followed.
// DEFINE: %{remarks} = %cuda -Rpass=scratch -Rpass-missed=scratch -Rpass-analysis=scratch %s -o /dev/null
// RUN: %{remarks} 2>&1 | FileCheck %s
// RUN: %{remarks} -DFOLLOWED 2>&1 | FileCheck %s --check-prefix=FOLLOWED --implicit-check-not="stays in" --implicit-check-not=split
#include "../../../cpp/include/scratch.h"
#include "../promises/Inputs/gpu.h"

extern "C" DEVICE int printf(const char *, ...);

// CHECK: in `checked` {{.*}} the arguments of a `printf`{{.*}} or print a text with no arguments
// FOLLOWED: in `checked` {{.*}} free of scratch
KERNEL void checked(int *data) {
#ifdef FOLLOWED
  printf("an item is negative\n");
#else
  printf("item %d is %d\n", THREAD, data[THREAD]);
#endif
}

#ifdef FOLLOWED
#define LAUNCH BOUNDS(256)
#else
#define LAUNCH
#endif

static DEVICE __attribute__((noinline, noreturn)) void fail(const void *array, const void **record) {
  *record = array;
  __builtin_trap();
}

// CHECK: in `reported` {{.*}} `bins` (64 B) {{.*}} help: give the kernel its block size as a launch bound
// FOLLOWED: in `reported` {{.*}} `bins` (64 B) has the home slab
KERNEL LAUNCH void reported(const unsigned *in, float *out, int count, const void **record) {
  float bins[16] = {};
  for (int i = 0; i < count; i++) {
    unsigned bin = in[1024 * i + THREAD];
    if (bin >= 16)
      fail(bins, record);
    bins[bin] += 1;
  }
  out[THREAD] = bins[in[THREAD] & 15];
}

#ifdef FOLLOWED
// FOLLOWED: in `walk` {{.*}} free of scratch: true
KERNEL BOUNDS(128) void walk(const int *children, unsigned *out) {
  SCRATCH_SHARED int pending[24] = {int(THREAD)};
  int count = 1;
  unsigned leaves = 0;
  while (count > 0) {
    int node = pending[--count];
    leaves += node < 0;
    for (int side = 0; side < 2 && node >= 0; side++)
      pending[count++] = children[2 * node + side];
  }
  out[THREAD] = leaves;
}
#else
// CHECK: in `leaves(int const*, int)` for sm_90, the function is recursive{{.*}} turn the recursion into a loop
static DEVICE unsigned leaves(const int *children, int node) {
  return node < 0 ? 1 : leaves(children, children[2 * node]) * 3 ^ leaves(children, children[2 * node + 1]) * 5;
}
KERNEL BOUNDS(128) void walk(const int *children, unsigned *out) { out[THREAD] = leaves(children, THREAD); }
#endif
