// Three of the passes run, and one reports the fault.
// RUN: env SCRATCH_OPTIONS=polcy=off not %nvptx %s 2>&1 | FileCheck %s
// CHECK: unknown option "polcy"
// CHECK-NOT: polcy
#include "Inputs/histogram.h"
