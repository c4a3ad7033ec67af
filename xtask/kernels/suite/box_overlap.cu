// Object detection: intersection over union of every pair of rotated boxes, by polygon clipping.
#include "prelude.h"

constexpr int MaxVertices = 8;
struct Box {
  float x, y, half_width, half_height, cosine, sine;
};

__device__ inline void corners(const Box &box, float2 *out) {
  for (int k = 0; k < 4; k++) {
    float u = k == 0 || k == 3 ? box.half_width : -box.half_width, v = k < 2 ? box.half_height : -box.half_height;
    out[k] = {box.x + u * box.cosine - v * box.sine, box.y + u * box.sine + v * box.cosine};
  }
}

__device__ inline float cross(float2 origin, float2 a, float2 b) {
  return (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
}

KERNEL __launch_bounds__(256) box_overlap(const Box *boxes, float *overlaps, int columns, int rows) {
  int x = global_x(), y = global_y();
  if (x >= columns || y >= rows)
    return;
  Box subject = boxes[x], window = boxes[columns + y];
  float2 polygon[MaxVertices], clipped[MaxVertices], edges[4];
  corners(subject, polygon);
  corners(window, edges);
  int size = 4;
  for (int e = 0; e < 4 && size > 0; e++) {
    float2 from = edges[e], to = edges[(e + 1) % 4], previous = polygon[size - 1];
    float previous_side = cross(from, to, previous);
    int kept = 0;
    for (int v = 0; v < size; v++) {
      float2 current = polygon[v];
      float side = cross(from, to, current);
      if ((side >= 0) != (previous_side >= 0) && kept < MaxVertices) {
        float t = previous_side / (previous_side - side);
        clipped[kept++] = {fmaf(t, current.x - previous.x, previous.x), fmaf(t, current.y - previous.y, previous.y)};
      }
      if (side >= 0 && kept < MaxVertices)
        clipped[kept++] = current;
      previous = current, previous_side = side;
    }
    for (size = 0; size < kept; size++)
      polygon[size] = clipped[size];
  }
  float shared = 0;
  for (int v = 2; v < size; v++)
    shared += 0.5f * cross(polygon[0], polygon[v - 1], polygon[v]);
  float both = 4 * (subject.half_width * subject.half_height + window.half_width * window.half_height);
  overlaps[y * columns + x] = shared / (both - shared);
}

#ifdef SETUP
KERNEL setup(Box *boxes, float *, int columns, int rows) {
  if (global_index() >= columns + rows)
    return;
  Random random = thread_random();
  float cosine = 2 * random.unit() - 1;
  boxes[global_index()] = {random.unit(),
                           random.unit(),
                           0.2f + 0.3f * random.unit(),
                           0.2f + 0.3f * random.unit(),
                           cosine,
                           sqrtf(1 - cosine * cosine)};
}
#endif
