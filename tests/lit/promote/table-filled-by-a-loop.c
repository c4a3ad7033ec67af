// A table that a loop computes from constants is one constant table, even if it is too large for registers.
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=128' %nvptx %s | FileCheck %s --implicit-check-not=alloca
// CHECK: @scratch_table = {{.*}} [256 x i32] [i32 0, i32 1996959894, i32 -301047508, {{.*}}, i32 755167117]
__attribute__((device_kernel)) void kernel(const unsigned char *in, unsigned *out) {
  unsigned table[256];
  for (unsigned i = 0; i < 256; i++) {
    unsigned remainder = i;
    for (int bit = 0; bit < 8; bit++)
      remainder = remainder & 1 ? 0xedb88320 ^ remainder >> 1 : remainder >> 1;
    table[i] = remainder;
  }
  *out = table[in[__nvvm_read_ptx_sreg_tid_x()]];
}
