// With no bound, later threads run the original code, and the registers are capped so that 1,024 threads launch.
// RUN: %nvptx -fno-discard-value-names %s | FileCheck %s --implicit-check-not=maxntid
// CHECK: alloca [32 x i32], align 4, !scratch.remainder
// CHECK: sreg.tid.z
// CHECK: br i1 {{.*}}, label %scratch.placed, label %scratch.original
// CHECK: "nvvm.maxnreg"="64"
#include "Inputs/histogram.h"
