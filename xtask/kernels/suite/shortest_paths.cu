// Routing: Dijkstra's algorithm with an indexed heap, on a small road network under random delays.
#include "prelude.h"

constexpr int Nodes = 64, Degree = 4, Unreached = 0xffff;
struct alignas(2) Road {
  u8 to, minutes;
};

KERNEL __launch_bounds__(128) shortest_paths(const Road *roads, const u32 *scenarios, u32 *total_minutes, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u16 distance[Nodes];
  u8 heap[Nodes], position[Nodes];
  for (int node = 0; node < Nodes; node++)
    distance[node] = Unreached;
  u32 traffic = scenarios[i], total = 0;
  int source = traffic % Nodes, size = 1;
  distance[source] = 0;
  heap[0] = source;
  while (size > 0) {
    int node = heap[0], last = heap[--size], at = 0;
    for (int child = 1; child < size; child = 2 * at + 1) {
      if (child + 1 < size && distance[heap[child + 1]] < distance[heap[child]])
        child++;
      if (distance[heap[child]] >= distance[last])
        break;
      heap[at] = heap[child];
      position[heap[at]] = at;
      at = child;
    }
    heap[at] = last;
    position[last] = at;

    total += distance[node];
    for (int r = 0; r < Degree; r++) {
      Road road = roads[node * Degree + r];
      traffic = traffic * 1664525 + 1013904223;
      int arrival = distance[node] + road.minutes + (traffic >> 28);
      if (arrival >= distance[road.to])
        continue;
      int slot = distance[road.to] == Unreached ? size++ : position[road.to];
      distance[road.to] = arrival;
      for (; slot > 0 && distance[heap[(slot - 1) / 2]] > arrival; slot = (slot - 1) / 2) {
        heap[slot] = heap[(slot - 1) / 2];
        position[heap[slot]] = slot;
      }
      heap[slot] = road.to;
      position[road.to] = slot;
    }
  }
  total_minutes[i] = total;
}

#ifdef SETUP
// An 8 x 8 street grid that wraps around.
KERNEL setup(Road *roads, const u32 *, u32 *, int) {
  int i = global_index(), node = i / Degree, step = i & 1 ? 1 : 7;
  if (node < Nodes)
    roads[i] = {u8(i & 2 ? (node + 8 * step) % Nodes : (node & 56) | ((node + step) & 7)),
                u8(1 + thread_random().below(30))};
}
#endif
