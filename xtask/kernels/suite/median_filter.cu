// Image stencil: the median of a window of up to 7 x 7 pixels, by quickselect.
#include "prelude.h"

__device__ inline float select_rank(float *values, int size, int rank) {
  int low = 0, high = size - 1;
  while (low < high) {
    float pivot = values[rank];
    int i = low, j = high;
    while (i <= j) {
      while (values[i] < pivot)
        i++;
      while (values[j] > pivot)
        j--;
      if (i <= j) {
        float held = values[i];
        values[i++] = values[j];
        values[j--] = held;
      }
    }
    if (j < rank)
      low = i;
    if (rank < i)
      high = j;
  }
  return values[rank];
}

KERNEL __launch_bounds__(128) median_filter(const float *image, float *filtered, int width, int height, int radius) {
  int x = global_x(), y = global_y();
  if (x >= width || y >= height)
    return;
  float window[49];
  int size = 0;
  for (int row = max(y - radius, 0); row <= min(y + radius, height - 1); row++)
    for (int column = max(x - radius, 0); column <= min(x + radius, width - 1); column++)
      window[size++] = image[row * width + column];
  filtered[y * width + x] = select_rank(window, size, size / 2);
}
