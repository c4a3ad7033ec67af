// Databases: sorts each group's identifiers by heapsort and writes out the distinct ones.
#include "prelude.h"

constexpr int MaxGroup = 64;

__device__ inline void sift_down(u32 *heap, int at, int size, u32 key) {
  for (int child; (child = 2 * at + 1) < size; at = child) {
    if (child + 1 < size && heap[child + 1] > heap[child])
      child++;
    if (heap[child] <= key)
      break;
    heap[at] = heap[child];
  }
  heap[at] = key;
}

KERNEL __launch_bounds__(128)
    distinct_visitors(const u32 *visitors, const u8 *sizes, u32 *distinct, u8 *distinct_counts, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u32 keys[MaxGroup];
  int size = sizes[i];
  for (int k = 0; k < size; k++)
    keys[k] = visitors[k * count + i];
  for (int k = size / 2 - 1; k >= 0; k--)
    sift_down(keys, k, size, keys[k]);
  for (int end = size - 1; end > 0; end--) {
    u32 last = keys[end];
    keys[end] = keys[0];
    sift_down(keys, 0, end, last);
  }
  int written = 0;
  for (int k = 0; k < size; k++)
    if (k == 0 || keys[k] != keys[k - 1])
      distinct[written++ * count + i] = keys[k];
  distinct_counts[i] = written;
}

#ifdef SETUP
KERNEL setup(u32 *visitors, u8 *sizes, u32 *, u8 *, int count) {
  int i = global_index();
  Random random = thread_random();
  sizes[i] = MaxGroup - random.below(48);
  for (int k = 0; k < MaxGroup; k++)
    visitors[k * count + i] = (1 + random.below(500)) * 2654435761u;
}
#endif
