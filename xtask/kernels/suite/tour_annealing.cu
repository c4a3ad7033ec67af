// Logistics: improves a short delivery round from many random starts, by 2-opt moves under a falling threshold.
#include "prelude.h"

constexpr int MaxStops = 16;

KERNEL __launch_bounds__(512)
    tour_annealing(const u16 *distances, u32 *lengths, u64 *tours, int stops, int moves, int count) {
  int i = global_index();
  if (i >= count)
    return;
  Random random = thread_random();
  u8 tour[MaxStops];
  for (int k = 0; k < stops; k++) {
    int other = u64(random.next()) * (k + 1) >> 32;
    tour[k] = k;
    tour[k] = tour[other];
    tour[other] = k;
  }
  for (int move = 0; move < moves; move++) {
    u32 bits = random.next();
    int a = 1 + ((bits & 0xffff) * (stops - 1) >> 16), b = 1 + ((bits >> 16) * (stops - 1) >> 16);
    int first = min(a, b), last = max(a, b);
    int before = tour[first - 1], from = tour[first], to = tour[last], after = tour[last + 1 == stops ? 0 : last + 1];
    int change = distances[before * stops + to] + distances[from * stops + after] - distances[before * stops + from] -
                 distances[to * stops + after];
    if (change >= moves - move)
      continue;
    for (; first < last; first++, last--) {
      u8 stop = tour[first];
      tour[first] = tour[last];
      tour[last] = stop;
    }
  }
  u32 length = 0;
  u64 packed = 0;
  for (int k = 0, previous = tour[stops - 1]; k < stops; previous = tour[k++]) {
    length += distances[previous * stops + tour[k]];
    packed = packed << 4 | tour[k];
  }
  lengths[i] = length;
  tours[i] = packed;
}

#ifdef SETUP
KERNEL setup(u16 *distances, u32 *, u64 *, int stops, int, int) {
  int i = global_index();
  if (i >= stops * stops)
    return;
  Random a{u64(i / stops) << 20}, b{u64(i % stops) << 20};
  float x = a.unit() - b.unit(), y = a.unit() - b.unit();
  distances[i] = u16(1000 * sqrtf(x * x + y * y));
}
#endif
