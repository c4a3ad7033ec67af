// Operations research: a batch of 0/1 knapsack problems, by dynamic programming over the capacity.
#include "prelude.h"

constexpr int MaxCapacity = 100;
struct alignas(2) Item {
  u8 weight, value;
};

KERNEL __launch_bounds__(128) knapsack(const Item *items, int *best_values, int item_count, int capacity, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u16 best[MaxCapacity + 1];
  for (int room = 0; room <= capacity; room++)
    best[room] = 0;
  for (int k = 0; k < item_count; k++) {
    Item item = items[k * count + i];
    for (int room = capacity; room >= item.weight; room--)
      best[room] = max(best[room], best[room - item.weight] + item.value);
  }
  best_values[i] = best[capacity];
}

#ifdef SETUP
KERNEL setup(Item *items, int *, int item_count, int, int count) {
  for (int k = 0; k < item_count; k++) {
    Item &item = items[k * count + global_index()];
    item.weight = 1 + item.weight % 32;
  }
}
#endif
