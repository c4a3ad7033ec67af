// The commonest of 64 symbols in each thread's 256 bytes. For AMDGPU or NVPTX, with no language runtime.
#include <gpuintrin.h>

__gpu_kernel void commonest(const unsigned char *text, unsigned char *out) {
  unsigned thread = __gpu_thread_id_x();
  unsigned char counts[64] = {0};
  unsigned best = 0;
  for (unsigned i = 0; i < 255; i++) {
    unsigned symbol = text[256 * thread + i] % 64;
    if (++counts[symbol] > counts[best])
      best = symbol;
  }
  out[thread] = best;
}
