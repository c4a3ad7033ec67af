#include <scratch.h>

kernel void tally(global uint *out, global const uint *in) {
  out += 256 * get_global_id(0);
  in += 256 * get_global_id(0);
  SCRATCH_PAD(uchar, counts, 4, 4);
  SCRATCH_PAD(float, halves, 4);
  for (int i = 0; i < 16; ++i)
    counts[i / 4][i % 4] = 0;
  for (int i = 0; i < 4; ++i)
    halves[i] = 0.5f * i;
  for (int i = 0; i < 32; ++i)
    ++counts[in[i] / 4 % 4][in[i] % 4];
  for (int i = 0; i < 16; ++i)
    out[i] = counts[i / 4][i % 4];
  out[16] = as_uint(halves[in[32] % 4]);
}
