// A kernel needs the registers of the functions that it may call through a pointer, so they only grow under a bound.
// RUN: env SCRATCH_OPTIONS='policy=eliminate' %nvptx %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=128' %nvptx %s \
// RUN:   | FileCheck %s --check-prefix=BOUND --implicit-check-not=alloca
// CHECK: alloca [16 x i32]
// BOUND: "nvvm.maxntid"="128"
static unsigned tally(const unsigned *in, int count) {
  unsigned bins[16] = {0};
  for (int i = 0; i < count; i++)
    bins[in[i] % 16]++;
  return bins[count % 16];
}

unsigned (*chosen)(const unsigned *, int) = tally;

__attribute__((device_kernel)) void kernel(const unsigned *in, unsigned *out, int count) { *out = chosen(in, count); }
