// A loop of run-time length is kept from LLVM's vectoriser, and then does 16 bytes a trip.
// RUN: env SCRATCH_OPTIONS='max-block-size=128;home=shared' %nvptx %s | FileCheck %s --implicit-check-not=alloca
// RUN: env SCRATCH_OPTIONS='max-block-size=128;home=shared;batch-loops=off' %nvptx %s | not grep 'scratch.held\|store <'
// CHECK-COUNT-16: load i8, ptr %
// CHECK: store <{{[0-9]+}} x i{{[0-9]+}}> {{.*}}, ptr addrspace(3)
__attribute__((device_kernel)) void pick(const unsigned char *in, unsigned *out, int length, int stride) {
  unsigned words[32];
  for (int i = 0; i < length; i++)
    ((unsigned char *)words)[i] = in[i * stride + __nvvm_read_ptx_sreg_tid_x()];
  out[0] = words[out[1]];
}
