// A callee that cannot be inlined, and that only reads an object, gets the values themselves under `eliminate`.
// RUN: env SCRATCH_OPTIONS=policy=eliminate %amdgpu %s | FileCheck %s --implicit-check-not=alloca
// RUN: %amdgpu %s | FileCheck %s --check-prefix=SPEED
// CHECK: define internal {{.*}} @depth(
// SPEED: alloca
typedef struct {
  int a, b, c, d, e;
} Weights;

static int depth(const Weights *weights, int n) {
  int own = weights->a * n + weights->b * weights->c + (weights->d ^ weights->e);
  return n < 2 ? own : depth(weights, n - 1) * depth(weights, n - 2) + own;
}

kernel void run(global int *data) {
  Weights weights = {data[1], data[2], data[3], data[4], data[5]};
  data[0] = depth(&weights, data[6]);
}
