// A loop of run-time length that dispatches over many cases is not unrolled to the end of its array.
// RUN: %cuda -I%S/../../../xtask/kernels %S/../../../xtask/kernels/suite/register_machine.cu \
// RUN:   | FileCheck %s --implicit-check-not=alloca
// CHECK: switch i32
// CHECK-NOT: switch i32
