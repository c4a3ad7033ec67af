// One array under one kind of access and nothing else. The build appends a MICRO line for each kernel.
#include "prelude.h"

enum Access { Read, Update, Refill };

template <class T, int Bytes, Access access, bool Uniform>
__device__ inline void exercise(const u32 *seeds, u32 *out, int steps) {
  constexpr int Count = Bytes / sizeof(T);
  constexpr int Unroll = Count <= 128 ? Count : 8;
  int i = global_index();
  u32 value = seeds[i];
  u32 state = Uniform ? seeds[blockIdx.x] : value;
  T array[Count];
#pragma unroll Unroll
  for (int k = 0; k < Count; k++)
    array[k] = T(value * (k + 1));

  T total = 0;
#pragma unroll 2
  for (int step = 0; step < steps; step++) {
    state = state * 1664525 + 1013904223;
    u32 index = (state >> 16) % Count;
    if (access == Refill) {
      T first = T(value ^ state);
#pragma unroll Unroll
      for (int k = 0; k < Count; k++)
        array[k] = first + T(k);
    }
    if (access == Update)
      array[index] += T(value);
    else
      total += array[index];
  }

  u32 hash = u32(u64(total));
  if (access == Update) {
#pragma unroll Unroll
    for (int k = 0; k < Count; k++)
      hash = hash * 31 + u32(u64(array[k]));
  }
  out[i] = hash;
}

#define MICRO(name, block, ...)                                                                                        \
  KERNEL __launch_bounds__(block) name(const u32 *seeds, u32 *out, int steps, int count) {                             \
    if (global_index() < count)                                                                                        \
      exercise<__VA_ARGS__>(seeds, out, steps);                                                                        \
  }
