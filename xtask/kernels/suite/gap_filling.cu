// Remote sensing: calibrates a stream of readings, and fills the rare dropouts by Neville's interpolation.
#include "prelude.h"

constexpr int MaxReach = 12;

// A negative reading marks a dropout.
__device__ inline float interpolate(const float *readings, int at, int reach, int total) {
  double offsets[2 * MaxReach], values[2 * MaxReach];
  int known = 0;
  for (int k = max(at - reach, 0); k <= min(at + reach, total - 1); k++)
    if (readings[k] >= 0) {
      offsets[known] = k - at;
      values[known++] = readings[k];
    }
  if (known == 0)
    return 0;
  for (int order = 1; order < known; order++)
    for (int k = 0; k + order < known; k++)
      values[k] = (offsets[k + order] * values[k] - offsets[k] * values[k + 1]) / (offsets[k + order] - offsets[k]);
  return values[0];
}

KERNEL __launch_bounds__(256)
    gap_filling(const float *readings, float *calibrated, float gain, float bias, int reach, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float reading = readings[i];
  if (reading < 0)
    reading = interpolate(readings, i, reach, count);
  calibrated[i] = gain * reading + bias;
}

#ifdef SETUP
KERNEL setup(float *readings, float *, float, float, int, int) {
  if (thread_random().below(8192) == 0)
    readings[global_index()] = -1;
}
#endif
