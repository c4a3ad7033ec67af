// Document imaging: each tile's black-and-white threshold, from its histogram of grey levels by Otsu's method.
#include "prelude.h"

constexpr int Levels = 256;

KERNEL __launch_bounds__(192) otsu_threshold(const u32 *pixels, u8 *thresholds, int words, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u16 histogram[Levels] = {};
  int total = 4 * words, total_grey = 0;
  for (int at = 0; at < words; at++) {
    u32 four = pixels[at * count + i];
    for (int k = 0; k < 4; k++) {
      int grey = four >> 8 * k & 255;
      histogram[grey]++;
      total_grey += grey;
    }
  }
  int dark = 0, dark_grey = 0, threshold = 0;
  float best = 0;
  for (int level = 0; level < Levels; level++) {
    dark += histogram[level];
    dark_grey += level * histogram[level];
    if (dark == 0)
      continue;
    if (dark == total)
      break;
    float gap = total_grey * dark - dark_grey * total;
    float variance = gap * gap / float(dark * (total - dark));
    if (variance > best) {
      best = variance;
      threshold = level;
    }
  }
  thresholds[i] = threshold;
}

#ifdef SETUP
// A quarter of the pixels are ink and the rest paper, both with noise.
KERNEL setup(u32 *pixels, u8 *, int words, int count) {
  Random random = thread_random();
  int ink = random.below(64), paper = 128 + random.below(64);
  for (int at = 0; at < words; at++) {
    u32 four = 0;
    for (int k = 0; k < 4; k++) {
      u32 bits = random.next();
      four = four << 8 | ((bits % 4 ? paper : ink) + (bits >> 8 & 31) + (bits >> 16 & 31));
    }
    pixels[at * count + global_index()] = four;
  }
}
#endif
