// Meshing: the orientation of each triangle, with exact arithmetic for the few that rounding leaves in doubt.
#include "prelude.h"

// Adds a term to a sum held as doubles that do not overlap, smallest first. Returns the new length.
__device__ inline int grow(double *parts, int length, double term) {
  int kept = 0;
  for (int k = 0; k < length; k++) {
    double part = parts[k], sum = term + part, rounded = sum - term;
    double error = (term - (sum - rounded)) + (part - rounded);
    if (error != 0)
      parts[kept++] = error;
    term = sum;
  }
  if (term != 0)
    parts[kept++] = term;
  return kept;
}

__device__ inline double exact_determinant(double2 a, double2 b, double2 c) {
  double left[6] = {a.x, -a.x, b.x, -b.x, c.x, -c.x}, right[6] = {b.y, c.y, c.y, a.y, a.y, b.y}, parts[12];
  int length = 0;
  for (int k = 0; k < 6; k++) {
    double product = left[k] * right[k];
    length = grow(parts, length, fma(left[k], right[k], -product));
    length = grow(parts, length, product);
  }
  return length > 0 ? parts[length - 1] : 0;
}

KERNEL __launch_bounds__(256) exact_orientation(const double2 *vertices, int *signs, int count) {
  int i = global_index();
  if (i >= count)
    return;
  double2 a = vertices[i], b = vertices[count + i], c = vertices[2 * count + i];
  double left = (a.x - c.x) * (b.y - c.y), right = (a.y - c.y) * (b.x - c.x), determinant = left - right;
  if (fabs(determinant) <= 4e-16 * (fabs(left) + fabs(right)))
    determinant = exact_determinant(a, b, c);
  signs[i] = (determinant > 0) - (determinant < 0);
}

#ifdef SETUP
// One triangle in 4,096 is flat, but for rounding.
KERNEL setup(double2 *vertices, int *, int count) {
  int i = global_index();
  Random random = thread_random();
  auto point = [&] { return double2{random.unit() / 3.0, random.unit() / 3.0}; };
  double2 a = vertices[i] = point(), b = vertices[count + i] = point();
  vertices[2 * count + i] = random.below(4096) ? point() : double2{(a.x + b.x) / 2, (a.y + b.y) / 2};
}
#endif
