// Statistical physics: counts the clusters of small lattices by union-find, and tests whether one spans the lattice.
#include "prelude.h"

constexpr int Side = 16;

__device__ inline int find(u8 *parent, int site) {
  while (parent[site] != site) {
    parent[site] = parent[parent[site]];
    site = parent[site];
  }
  return site;
}

// The lower root wins, so a cluster that touches the first row has its root there.
__device__ inline bool unite(u8 *parent, int a, int b) {
  a = find(parent, a);
  b = find(parent, b);
  if (a == b)
    return false;
  parent[max(a, b)] = min(a, b);
  return true;
}

KERNEL __launch_bounds__(256) percolation(const u16 *rows, u32 *results, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u8 parent[Side * Side];
  int clusters = 0;
  u32 previous = 0;
  for (int y = 0; y < Side; y++) {
    u32 row = rows[y * count + i];
    for (int x = 0; x < Side; x++) {
      if (!(row >> x & 1))
        continue;
      int site = y * Side + x;
      parent[site] = site;
      clusters++;
      if (x > 0 && row >> (x - 1) & 1)
        clusters -= unite(parent, site, site - 1);
      if (previous >> x & 1)
        clusters -= unite(parent, site, site - Side);
    }
    previous = row;
  }
  bool spans = false;
  for (int x = 0; x < Side && !spans; x++)
    spans = previous >> x & 1 && find(parent, (Side - 1) * Side + x) < Side;
  results[i] = 2 * clusters + spans;
}

#ifdef SETUP
// Sites are occupied at about the critical probability.
KERNEL setup(u16 *rows, u32 *, int count) {
  Random random = thread_random();
  for (int y = 0; y < Side; y++) {
    u32 row = 0;
    for (int x = 0; x < Side; x++)
      row |= u32(random.unit() < 0.593f) << x;
    rows[y * count + global_index()] = row;
  }
}
#endif
