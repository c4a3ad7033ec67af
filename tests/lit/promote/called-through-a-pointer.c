// A pointer to a function can reach a kernel with any register limit, so the function does not grow. Called directly, it does.
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=128' %nvptx %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS='home=registers;max-block-size=128' %nvptx %s -DDIRECT \
// RUN:   | FileCheck %s --check-prefix=DIRECT --implicit-check-not=alloca
// CHECK: alloca [16 x i32]
// DIRECT: "nvvm.maxntid"="128"
__attribute__((noinline)) static unsigned tally(const unsigned *in, int count) {
  unsigned bins[16] = {0};
  for (int i = 0; i < count; i++)
    bins[in[i] % 16]++;
  return bins[count % 16];
}

#ifdef DIRECT
static
#endif
    unsigned (*chosen)(const unsigned *, int) = tally;

__attribute__((device_kernel)) void kernel(const unsigned *in, unsigned *out, int count) { *out = chosen(in, count); }
