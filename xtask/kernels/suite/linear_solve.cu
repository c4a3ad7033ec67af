// Dense algebra: a batch of 6 x 6 systems in double precision, by elimination with partial pivoting.
#include "prelude.h"

constexpr int N = 6;

KERNEL __launch_bounds__(128) linear_solve(const double *systems, double *solutions, int count) {
  int i = global_index();
  if (i >= count)
    return;
  double a[N][N + 1];
  for (int row = 0; row < N; row++)
    for (int column = 0; column <= N; column++)
      a[row][column] = systems[(row * (N + 1) + column) * count + i];
  for (int k = 0; k < N; k++) {
    int pivot = k;
    for (int row = k + 1; row < N; row++)
      if (fabs(a[row][k]) > fabs(a[pivot][k]))
        pivot = row;
    for (int column = k; column <= N; column++) {
      double held = a[k][column];
      a[k][column] = a[pivot][column];
      a[pivot][column] = held;
    }
    double inverse = 1 / a[k][k];
    for (int row = k + 1; row < N; row++) {
      double factor = a[row][k] * inverse;
      for (int column = k + 1; column <= N; column++)
        a[row][column] = fma(-factor, a[k][column], a[row][column]);
    }
  }
  for (int row = N - 1; row >= 0; row--) {
    double sum = a[row][N];
    for (int column = row + 1; column < N; column++)
      sum = fma(-a[row][column], a[column][N], sum);
    solutions[row * count + i] = a[row][N] = sum / a[row][row];
  }
}

#ifdef SETUP
KERNEL setup(double *systems, double *, int count) {
  Random random = thread_random();
  for (int k = 0; k < N * (N + 1); k++)
    systems[k * count + global_index()] = random.unit() - 0.5;
}
#endif
