// CAD: points on a rational B-spline curve of any degree up to seven, by de Boor's algorithm.
#include "prelude.h"

constexpr int MaxDegree = 7;

// The control points are homogeneous: x, y and z are already multiplied by the weight in w.
KERNEL __launch_bounds__(256) nurbs_curve(const float4 *controls, const float *knots, const float *parameters,
                                          float4 *points, int control_count, int degree, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float u = knots[degree] + parameters[i] * (knots[control_count] - knots[degree]);
  int span = degree;
  for (int end = control_count; end - span > 1;) {
    int middle = (span + end) / 2;
    if (u < knots[middle])
      end = middle;
    else
      span = middle;
  }
  float4 blend[MaxDegree + 1];
  for (int j = 0; j <= degree; j++)
    blend[j] = controls[span - degree + j];
  for (int level = 1; level <= degree; level++)
    for (int j = degree; j >= level; j--) {
      float low = knots[span - degree + j], high = knots[span + 1 + j - level];
      float t = (u - low) / (high - low), s = 1 - t;
      float4 a = blend[j - 1], b = blend[j];
      blend[j] = {s * a.x + t * b.x, s * a.y + t * b.y, s * a.z + t * b.z, s * a.w + t * b.w};
    }
  float4 point = blend[degree];
  points[i] = {point.x / point.w, point.y / point.w, point.z / point.w, u};
}

#ifdef SETUP
KERNEL setup(float4 *controls, float *knots, const float *, float4 *, int control_count, int degree, int) {
  int i = global_index();
  if (i < control_count)
    controls[i].w += 0.5f;
  if (i <= control_count + degree)
    knots[i] = i + 0.5f * thread_random().unit();
}
#endif
