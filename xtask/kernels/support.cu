// Fills and compares buffers where they are, which is much faster than through the host.
#include "prelude.h"

KERNEL fill_words(u32 *words, u32 count, u32 seed) {
  u32 i = global_index();
  if (i < count)
    words[i] = Random{u64(seed) << 32 | i}.next();
}

KERNEL fill_floats(float *values, u32 count, u32 seed) {
  u32 i = global_index();
  if (i < count)
    values[i] = Random{u64(seed) << 32 | i}.unit();
}

KERNEL flag_difference(const u32 *a, const u32 *b, u32 count, u32 *differs) {
  u32 i = global_index();
  if (i < count && a[i] != b[i])
    *differs = 1;
}
