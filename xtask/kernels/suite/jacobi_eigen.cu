// Pose estimation: the leading eigenvector of symmetric 4 x 4 matrices, by Jacobi's largest-pivot rotations.
#include "prelude.h"

constexpr int N = 4;

__device__ inline void rotate(float &x, float &y, float cosine, float sine) {
  float turned = cosine * x - sine * y;
  y = sine * x + cosine * y;
  x = turned;
}

KERNEL __launch_bounds__(128) jacobi_eigen(const float *triangles, float4 *eigenvectors, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float a[N][N], v[N][N];
  for (int row = 0, k = 0; row < N; row++)
    for (int column = row; column < N; column++, k++) {
      a[row][column] = a[column][row] = triangles[k * count + i];
      v[row][column] = v[column][row] = row == column;
    }
  for (int rotation = 0; rotation < 40; rotation++) {
    int p = 0, q = 1;
    float largest = 0;
    for (int row = 0; row < N; row++)
      for (int column = row + 1; column < N; column++)
        if (fabsf(a[row][column]) > largest)
          largest = fabsf(a[row][column]), p = row, q = column;
    if (largest < 1e-5f)
      break;
    float theta = (a[q][q] - a[p][p]) / (2 * a[p][q]);
    float tangent = (theta < 0 ? -1 : 1) / (fabsf(theta) + sqrtf(fmaf(theta, theta, 1)));
    float cosine = 1 / sqrtf(fmaf(tangent, tangent, 1)), sine = tangent * cosine;
    for (int k = 0; k < N; k++) {
      rotate(a[k][p], a[k][q], cosine, sine);
      rotate(v[k][p], v[k][q], cosine, sine);
    }
    for (int k = 0; k < N; k++)
      rotate(a[p][k], a[q][k], cosine, sine);
  }
  int leading = 0;
  for (int k = 1; k < N; k++)
    if (a[k][k] > a[leading][leading])
      leading = k;
  eigenvectors[i] = {v[0][leading], v[1][leading], v[2][leading], v[3][leading]};
}
