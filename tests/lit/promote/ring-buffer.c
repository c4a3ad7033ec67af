// Unrolled by the buffer's length, the loop has constant indices.
// RUN: env SCRATCH_OPTIONS='max-block-size=128;shared-budget=0' %nvptx %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not=select
// CHECK: define
__attribute__((device_kernel)) void echo(const float *in, float *out, unsigned count) {
  float delayed[8] = {0};
#pragma nounroll
  for (unsigned i = 0; i < count; i++)
    out[i] = delayed[i % 8] = in[i] + delayed[(i + 3) % 8];
}
