// Point clouds: the 16 nearest points to each query, kept in a max-heap and then heap-sorted.
#include "prelude.h"

constexpr int K = 16;

__device__ inline void replace_root(float *distances, int *indices, int size, float distance, int index) {
  int at = 0;
  for (int child = 1; child < size; child = 2 * at + 1) {
    if (child + 1 < size && distances[child + 1] > distances[child])
      child++;
    if (distances[child] <= distance)
      break;
    distances[at] = distances[child];
    indices[at] = indices[child];
    at = child;
  }
  distances[at] = distance;
  indices[at] = index;
}

KERNEL __launch_bounds__(128)
    nearest_neighbours(const float4 *queries, const float4 *points, int *neighbours, int point_count, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float4 query = queries[i];
  float distances[K];
  int indices[K];
  for (int k = 0; k < K; k++)
    distances[k] = 1e30f, indices[k] = -1;
  for (int p = 0; p < point_count; p++) {
    float4 point = points[p];
    float x = point.x - query.x, y = point.y - query.y, z = point.z - query.z;
    float distance = fmaf(x, x, fmaf(y, y, z * z));
    if (distance < distances[0])
      replace_root(distances, indices, K, distance, p);
  }
  for (int last = K - 1; last >= 0; last--) {
    neighbours[last * count + i] = indices[0];
    replace_root(distances, indices, last, distances[last], indices[last]);
  }
}
