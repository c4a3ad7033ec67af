// Deferring a loop's unrolling caps no registers. Placement does, after it has seen that the kernel can bear it.
// RUN: %nvptx -mllvm -print-after=scratch-hold-loops %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=maxnreg
// CHECK: !"scratch.held"
#include "Inputs/histogram.h"
