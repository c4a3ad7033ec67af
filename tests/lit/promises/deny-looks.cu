// `deny` also sees a function that is only called through a pointer, and refuses a GPU that it cannot look at.
// RUN: env SCRATCH_OPTIONS=deny not %cuda %s -o /dev/null 2>&1 | FileCheck %s
// RUN: echo 'define spir_kernel void @k() { ret void }' > %t.ll
// RUN: not %opt -mtriple=r600 -passes='scratch<deny>' %t.ll -o /dev/null 2>&1 | FileCheck %s --check-prefix=BLIND
// CHECK: (4000 B) is in scratch
// BLIND: no built-in descriptor serves r600
#include "Inputs/gpu.h"

static DEVICE unsigned large(const unsigned char *text) { return commonest<1000>(text); }
DEVICE unsigned (*chosen)(const unsigned char *) = large;

KERNEL void kernel(const unsigned char *text, unsigned *out) { out[THREAD] = chosen(text); }
