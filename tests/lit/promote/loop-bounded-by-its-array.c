// Only the array's size says how long these loops can be. Unrolled that far, they have constant indices.
// RUN: env SCRATCH_OPTIONS='max-block-size=128;shared-budget=0' %nvptx %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not=select
// CHECK: define
__attribute__((device_kernel)) void evaluate(const float *in, float *out, int terms, int points) {
  float factors[8] = {0};
  for (int k = 0; k < terms; k++)
    factors[k] = in[k * 1024 + __nvvm_read_ptx_sreg_tid_x()];
  for (int point = 0; point < points; point++) {
    float sum = 0;
    for (int k = 0; k < terms; k++)
      sum = sum * (float)point + factors[k];
    out[point * 1024 + __nvvm_read_ptx_sreg_tid_x()] = sum;
  }
}
