// The host sees each pass by its name. Bisecting skips those that only make code faster.
// RUN: env SCRATCH_OPTIONS=policy=off %nvptx %s -o %t.ll
// RUN: %opt -passes='default<O3>' -print-after=scratch-promote -disable-output %t.ll 2>&1 | FileCheck %s
// CHECK: IR Dump After scratch-promote
// CHECK: @scratch_shared
// CHECK-NOT: IR Dump
// RUN: %opt -S -passes=scratch -opt-bisect-limit=1 %t.ll 2>&1 | FileCheck %s --check-prefix=BISECT
// BISECT: BISECT: running pass (1) scratch-batch-loops
// BISECT: BISECT: NOT running pass (2) scratch-promote
// BISECT: BISECT: NOT running pass (3) scratch-fuse-updates
// BISECT-NOT: @scratch_shared
// RUN: env SCRATCH_LOG=debug %opt -passes=scratch -disable-output %t.ll 2>&1 | FileCheck %s --check-prefix=LOG
// LOG: name="histogram"{{.*}}change=Placing verdict=Ok
#include "Inputs/histogram.h"
