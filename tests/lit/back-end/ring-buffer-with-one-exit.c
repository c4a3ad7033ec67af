// Unrolled by the buffer's length, the loop must not get a second exit that all threads share.
// RUN: env SCRATCH_OPTIONS='policy=eliminate' %amdgpu %s | llc -global-isel -global-isel-abort=1 | FileCheck %s
// CHECK: ScratchSize: 0
__attribute__((device_kernel)) void echo(const float *in, float *out, unsigned count) {
  unsigned char delayed[256] = {0};
#pragma nounroll
  for (unsigned i = 0; i < count; i++)
    out[i] = delayed[i % 2] = in[i + __builtin_amdgcn_workitem_id_x()] + delayed[(i + 1) % 2];
}
