// The back end's time grows faster than the code, so even `eliminate` bounds what selects and inlining add.
// RUN: env SCRATCH_OPTIONS='policy=eliminate;shared-budget=0' %cuda %s -Rpass-missed=scratch -o %t.ll 2>&1 | FileCheck %s
// RUN: not grep -q '%%30000 ' %t.ll
// CHECK: rewriting its accesses would add more than
// CHECK: is not inlined
#include "Inputs/gpu.h"

template <int Depth> DEVICE __attribute__((always_inline)) unsigned flat(unsigned *words, unsigned hash) {
  if constexpr (Depth == 0)
    return words[hash % 128] += hash;
  else
    return flat<Depth - 1>(words, flat<Depth - 1>(words, hash) + Depth);
}

template <int Depth> DEVICE __attribute__((noinline)) unsigned tree(unsigned *words, unsigned hash) {
  if constexpr (Depth == 0)
    return words[hash % 48]++;
  else
    return tree<Depth - 1>(words, tree<Depth - 1>(words, hash) + Depth) ^ hash;
}

KERNEL BOUNDS(128) void many_accesses(unsigned *data) {
  unsigned words[128] = {};
  data[THREAD] = flat<8>(words, data[THREAD]);
}

KERNEL BOUNDS(128) void many_calls(unsigned *data) {
  unsigned words[48] = {};
  data[THREAD] = tree<13>(words, data[THREAD]);
}
