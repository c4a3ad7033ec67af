// Virtual calls on one of two private objects of different sizes become direct, and nothing is left in memory.
// RUN: %cuda %s | FileCheck %s --implicit-check-not=alloca
// RUN: env SCRATCH_OPTIONS=policy=eliminate %hip %s | FileCheck %s --implicit-check-not=alloca
// CHECK: define {{.*}} @entry(
#include "../promises/Inputs/gpu.h"

struct Shape {
  DEVICE virtual unsigned step(unsigned *p) = 0;
};
struct Add : Shape {
  unsigned by;
  DEVICE Add(unsigned b) : by(b) {}
  DEVICE unsigned step(unsigned *p) override {
    p[0] += by;
    return ++by;
  }
};
struct Mix : Shape {
  unsigned a, b, c;
  DEVICE Mix(unsigned x) : a(x), b(x * 3), c(7) {}
  DEVICE unsigned step(unsigned *p) override {
    p[1] ^= a * b;
    c += p[2];
    return c;
  }
};
KERNEL BOUNDS(128) void entry(const unsigned *in, unsigned *out) {
  unsigned px[3] = {in[0], in[1], in[2]};
  Add add(in[3]);
  Mix mix(in[4]);
  unsigned s = 0;
  for (unsigned i = 0; i < in[5]; i++) {
    Shape *sh = in[THREAD + i] & 1 ? (Shape *)&add : &mix;
    s += sh->step(px);
  }
  out[THREAD] = s + px[0] + px[1];
}
