// The array is only used for some readings, which may be few, and the others would lose occupancy to it.
// RUN: env SCRATCH_OPTIONS='max-block-size=256' %nvptx %s | FileCheck %s --implicit-check-not=scratch_shared
// RUN: env SCRATCH_OPTIONS='max-block-size=256' %nvptx -DTEST=1 %s | FileCheck %s --check-prefix=ALWAYS
// CHECK: alloca
// ALWAYS: @scratch_shared
#ifndef TEST
#define TEST (reading < 0)
#endif
__attribute__((device_kernel)) void mend(const float *in, float *out, int reach) {
  unsigned thread = __nvvm_read_ptx_sreg_tid_x();
  float reading = in[thread];
  if (TEST) {
    float kept[48];
    int count = 0;
    for (int k = 0; k < reach; k++)
      if (in[thread + k] > 0)
        kept[count++] = in[thread + k];
    reading = kept[count / 2];
  }
  out[thread] = reading;
}
