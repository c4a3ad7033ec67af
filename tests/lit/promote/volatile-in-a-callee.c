// An object that a callee accesses as volatile moves to shared memory only under `eliminate`.
// RUN: env SCRATCH_OPTIONS='max-block-size=64' %nvptx %s | not grep scratch_shared
// RUN: env SCRATCH_OPTIONS='max-block-size=64;policy=eliminate' %nvptx %s | grep scratch_shared
__attribute__((noinline)) static void touch(volatile unsigned *words, int at) { words[at % 32] += 1; }
#define IN_LOOP touch(bins, i)
#include "Inputs/histogram.h"
