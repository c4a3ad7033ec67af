// The commonest of 64 symbols in each thread's 256 bytes. Builds as CUDA and as HIP, with or without their SDKs.
#include "kernel.h"

__global__ void __launch_bounds__(64) commonest(const unsigned char *text, unsigned char *out) {
  unsigned counts[64] = {};
  unsigned best = 0;
  for (unsigned i = 0; i < 256; i++) {
    unsigned symbol = text[256 * thread() + i] % 64;
    if (++counts[symbol] > counts[best])
      best = symbol;
  }
  out[thread()] = best;
}
