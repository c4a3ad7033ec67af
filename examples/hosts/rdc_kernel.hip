// The array's address leaves this file, so only the link step can see all of its uses.
#include "kernel.h"

__device__ unsigned count(unsigned *counts, unsigned symbol);

__global__ void __launch_bounds__(64) most_repeats(const unsigned char *text, unsigned *out) {
  unsigned counts[64] = {};
  unsigned most = 0;
  for (unsigned i = 0; i < 256; i++) {
    unsigned repeats = count(counts, text[256 * thread() + i]);
    most = repeats > most ? repeats : most;
  }
  out[thread()] = most;
}
