// Ray tracing: the nearest sphere along each ray, through a bounding volume hierarchy with a stack.
#include "prelude.h"

// A leaf has no children and bounds one sphere.
struct alignas(16) Node {
  float low[3];
  int left;
  float high[3];
  int right;
};
struct Ray {
  float origin[3], direction[3];
};
constexpr float Miss = 1e30f;

__device__ inline float enter_box(const Node &node, const Ray &ray, const float *inverse, float limit) {
  float enter = 0, leave = limit;
  for (int axis = 0; axis < 3; axis++) {
    float a = (node.low[axis] - ray.origin[axis]) * inverse[axis];
    float b = (node.high[axis] - ray.origin[axis]) * inverse[axis];
    enter = fmaxf(enter, fminf(a, b));
    leave = fminf(leave, fmaxf(a, b));
  }
  return enter <= leave ? enter : Miss;
}

__device__ inline float hit_sphere(const Node &leaf, const Ray &ray) {
  float radius = 0.5f * (leaf.high[0] - leaf.low[0]), along = 0, squared = 0;
  for (int axis = 0; axis < 3; axis++) {
    float offset = leaf.low[axis] + radius - ray.origin[axis];
    along = fmaf(offset, ray.direction[axis], along);
    squared = fmaf(offset, offset, squared);
  }
  float discriminant = along * along - squared + radius * radius;
  return discriminant < 0 || along < 0 ? Miss : along - sqrtf(discriminant);
}

KERNEL __launch_bounds__(128) bvh_raycast(const Node *nodes, const Ray *rays, int *hits, int count) {
  int i = global_index();
  if (i >= count)
    return;
  Ray ray = rays[i];
  float inverse[3] = {1 / ray.direction[0], 1 / ray.direction[1], 1 / ray.direction[2]};
  float nearest = Miss;
  int hit = -1, stack[32], depth = 0;
  stack[depth++] = 1;
  while (depth > 0) {
    int index = stack[--depth];
    Node node = nodes[index];
    if (node.left == 0) {
      float distance = hit_sphere(node, ray);
      if (distance < nearest)
        nearest = distance, hit = index;
      continue;
    }
    float left = enter_box(nodes[node.left], ray, inverse, nearest);
    float right = enter_box(nodes[node.right], ray, inverse, nearest);
    if (fmaxf(left, right) < Miss)
      stack[depth++] = left < right ? node.right : node.left;
    if (fminf(left, right) < Miss)
      stack[depth++] = left < right ? node.left : node.right;
  }
  hits[i] = hit;
}

#ifdef SETUP
// A sphere in each cell of a 16 x 16 x 16 grid, and diffuse rays from within it.
KERNEL setup(Node *nodes, Ray *rays, int *, int) {
  int i = global_index();
  Random random = thread_random();
  float squared = 0;
  for (int axis = 0; axis < 3; axis++) {
    rays[i].origin[axis] = random.unit();
    float component = rays[i].direction[axis] = (random.below(1000) - 499.5f);
    squared += component * component;
  }
  for (float &component : rays[i].direction)
    component /= sqrtf(squared);
  if (i == 0 || i >= 8192)
    return;
  Node node = {{0, 0, 0}, 2 * i, {1, 1, 1}, 2 * i + 1};
  int depth = 31 - __builtin_clz(i);
  for (int level = 0; level < depth; level++) {
    int axis = level % 3;
    (i >> (depth - 1 - level) & 1 ? node.low : node.high)[axis] = 0.5f * (node.low[axis] + node.high[axis]);
  }
  if (depth == 12) {
    node.left = node.right = 0;
    for (int axis = 0; axis < 3; axis++) {
      node.low[axis] += random.unit() / 32;
      node.high[axis] = node.low[axis] + 1.0f / 32;
    }
  }
  nodes[i] = node;
}
#endif
