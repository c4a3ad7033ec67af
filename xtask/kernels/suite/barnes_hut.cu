// Astrophysics: the pull of a galactic disc on each star, by walking a quadtree of masses with a stack.
#include "prelude.h"

constexpr int Depth = 7, Cells = ((1 << 2 * (Depth + 1)) - 1) / 3;
struct alignas(16) Cell {
  float x, y, mass, width;
};

// The tree is complete: cell n has children 4n + 1 to 4n + 4. The stars are in Morton order.
KERNEL __launch_bounds__(256)
    barnes_hut(const Cell *cells, const float2 *stars, float2 *pulls, float opening, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float2 star = stars[i], pull = {0, 0};
  int stack[3 * Depth + 1], size = 0;
  stack[size++] = 0;
  while (size > 0) {
    int at = stack[--size];
    Cell cell = cells[at];
    float x = cell.x - star.x, y = cell.y - star.y;
    float squared = x * x + y * y + 1e-5f;
    if (4 * at + 1 < Cells && cell.width * cell.width > opening * opening * squared) {
      for (int child = 4; child >= 1; child--)
        stack[size++] = 4 * at + child;
    } else {
      float strength = cell.mass / (squared * sqrtf(squared));
      pull.x += strength * x;
      pull.y += strength * y;
    }
  }
  pulls[i] = pull;
}

#ifdef SETUP
__device__ inline int even_bits(int code) {
  int value = 0;
  for (int bit = 0; bit < 15; bit++)
    value |= (code >> 2 * bit & 1) << bit;
  return value;
}

KERNEL setup(Cell *cells, float2 *stars, float2 *, float, int) {
  int i = global_index();
  Random random = thread_random();
  stars[i] = {(even_bits(i) + random.unit()) / 1024, (even_bits(i >> 1) + random.unit()) / 1024};
  if (i >= Cells)
    return;
  int code = i;
  float width = 1;
  for (int in_level = 1; code >= in_level; in_level *= 4) {
    code -= in_level;
    width /= 2;
  }
  float x = even_bits(code) + 0.4f + 0.2f * random.unit(), y = even_bits(code >> 1) + 0.4f + 0.2f * random.unit();
  cells[i] = {x * width, y * width, width * width, width};
}
#endif
