// Geostatistics: estimates a field at each site from nearby boreholes, by factoring their covariance as L D L'.
#include "prelude.h"

constexpr int MaxNeighbours = 20;
struct alignas(16) Borehole {
  float x, y, depth, grade;
};

__device__ inline int row_start(int row) { return row * (row + 1) / 2; }

// The Cauchy model, with a sill of one.
__device__ inline double covariance(double x, double y, double depth) {
  return 1 / (1 + 8 * (x * x + y * y + depth * depth));
}

// Positions are relative to the site. The result is the estimate and its variance.
KERNEL __launch_bounds__(64)
    kriging(const Borehole *boreholes, double2 *estimates, float nugget, int neighbours, int count) {
  int i = global_index();
  if (i >= count)
    return;
  double factor[MaxNeighbours * (MaxNeighbours + 1) / 2], to_site[MaxNeighbours], grades[MaxNeighbours];
  double estimate = 0, variance = 1;
  for (int r = 0; r < neighbours; r++) {
    Borehole a = boreholes[r * count + i];
    double *row = factor + row_start(r);
    for (int c = 0; c < r; c++) {
      Borehole b = boreholes[c * count + i];
      double sum = covariance(a.x - b.x, a.y - b.y, a.depth - b.depth);
      for (int k = 0; k < c; k++)
        sum -= row[k] * factor[row_start(c) + k];
      row[c] = sum;
    }
    double pivot = 1.0 + nugget, link = covariance(a.x, a.y, a.depth), grade = a.grade;
    for (int c = 0; c < r; c++) {
      double scaled = row[c] * factor[row_start(c) + c];
      pivot -= scaled * row[c];
      link -= scaled * to_site[c];
      grade -= scaled * grades[c];
      row[c] = scaled;
    }
    row[r] = 1 / pivot;
    to_site[r] = link;
    grades[r] = grade;
    estimate += link * grade * row[r];
    variance -= link * link * row[r];
  }
  estimates[i] = {estimate, variance};
}
