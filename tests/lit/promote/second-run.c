// A second run neither guards the kernel again nor spends the budgets again.
// RUN: env SCRATCH_OPTIONS=policy=off %nvptx %s -o %t.ll
// RUN: %opt -S -passes=scratch < %t.ll > %t.once
// RUN: %opt -S -passes=scratch < %t.once > %t.twice
// RUN: grep scratch_shared %t.once
// RUN: opt -S < %t.once | diff - %t.twice
#include "Inputs/histogram.h"
