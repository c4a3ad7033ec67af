// Inputs: the corpus keeps an image's size in its first two words; clusters map in reverse order.
#include "prelude.h"

KERNEL setup(int *in, int *lightness, int *out, int width, int height, int clusters, float *, float *, float *,
             int *mapping) {
  int i = global_index();
  if (i == 0)
    in[0] = lightness[0] = out[0] = width, in[1] = lightness[1] = out[1] = height;
  if (i < clusters)
    mapping[i] = clusters - 1 - i;
}
