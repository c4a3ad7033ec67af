// Passing a kernel argument on by value copies it to the stack, though no alloca shows it.
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=128' %nvptx %s \
// RUN:   | FileCheck %s --implicit-check-not=alloca --implicit-check-not=@pick
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=128' %nvptx %s -DWRITES \
// RUN:   | FileCheck %s --implicit-check-not=alloca --implicit-check-not=@pick
// CHECK: define {{.*}} @kernel(
struct Weights {
  float each[32];
};

__attribute__((noinline)) static float pick(struct Weights weights, unsigned *index) {
#ifdef WRITES
  ++*index;
#endif
  return weights.each[*index % 32];
}

__attribute__((device_kernel)) void kernel(struct Weights weights, unsigned *index, float *out) {
  *out = pick(weights, index);
}
