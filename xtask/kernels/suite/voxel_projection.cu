// Tomography: integrates density along each cone-beam ray, stepping from voxel to voxel on the nearest axis.
#include "prelude.h"

KERNEL __launch_bounds__(256) voxel_projection(const float *volume, float *projection, int side, int pixels) {
  int x = global_x(), y = global_y();
  if (x >= pixels || y >= pixels)
    return;
  float origin[3] = {0.31f * side, 0.43f * side, 0.01f};
  float direction[3] = {2 * (x + 0.5f) / pixels - 0.7f, 2 * (y + 0.5f) / pixels - 0.9f, 1};
  int cell[3], step[3];
  float crossing[3], spacing[3];
  for (int axis = 0; axis < 3; axis++) {
    cell[axis] = int(origin[axis]);
    step[axis] = direction[axis] < 0 ? -1 : 1;
    spacing[axis] = 1 / fabsf(direction[axis]);
    crossing[axis] = fabsf(cell[axis] + (step[axis] > 0) - origin[axis]) * spacing[axis];
  }
  float travelled = 0, integral = 0;
  while (true) {
    int axis = crossing[0] < crossing[1] ? 0 : 1;
    if (crossing[2] < crossing[axis])
      axis = 2;
    integral = fmaf(volume[(cell[2] * side + cell[1]) * side + cell[0]], crossing[axis] - travelled, integral);
    travelled = crossing[axis];
    crossing[axis] += spacing[axis];
    cell[axis] += step[axis];
    if (cell[axis] < 0 || cell[axis] >= side)
      break;
  }
  projection[y * pixels + x] = integral;
}
