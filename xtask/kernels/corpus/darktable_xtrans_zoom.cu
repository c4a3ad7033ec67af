// Inputs: the corpus keeps an image's size in its first two words; the colour filter is X-Trans.
#include "prelude.h"

KERNEL setup(int *in, int *out, int width, int height, int, int, int in_width, int in_height, float, u8 *filter) {
  int i = global_index();
  if (i == 0)
    in[0] = in_width, in[1] = in_height, out[0] = width, out[1] = height;
  if (i < 36)
    filter[i] = "110112112110201021112110110112021201"[i] - '0';
}
