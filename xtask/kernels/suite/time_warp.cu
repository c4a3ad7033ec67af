// Time series: the dynamic time warping distance from one query to each recorded gesture, of varying length.
#include "prelude.h"

constexpr int MaxQuery = 96, MaxSamples = 64;
constexpr float Far = 1e30f;

KERNEL __launch_bounds__(128) time_warp(const float *query, const float *samples, const u8 *lengths, float *distances,
                                        int query_length, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float cost[MaxQuery];
  for (int q = 0; q < query_length; q++)
    cost[q] = Far;
  int length = lengths[i];
  for (int t = 0; t < length; t++) {
    float sample = samples[t * count + i];
    float diagonal = t == 0 ? 0 : Far, left = Far;
    for (int q = 0; q < query_length; q++) {
      float above = cost[q], gap = sample - query[q];
      left = gap * gap + fminf(diagonal, fminf(above, left));
      cost[q] = left;
      diagonal = above;
    }
  }
  distances[i] = sqrtf(cost[query_length - 1]);
}

#ifdef SETUP
KERNEL setup(const float *, const float *, u8 *lengths, float *, int, int) {
  lengths[global_index()] = MaxSamples - thread_random().below(24);
}
#endif
