// libdevice's arrays serve its slow paths. They get no home, are only mentioned when asked for, and hinder nothing.
// RUN: %cuda -Xclang -mlink-builtin-bitcode -Xclang %libdevice -Rpass=scratch -Rpass-missed=scratch -fno-caret-diagnostics %s \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=remark
// RUN: %cuda -Xclang -mlink-builtin-bitcode -Xclang %libdevice -Rpass-analysis=scratch %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ASKED
// CHECK: remark: in `beside` for sm_90, `counts` (128 B) has the home
// ASKED: in `sines` {{.*}} stays in memory: it belongs to a slow path of the device library
#include "../promises/Inputs/gpu.h"

extern "C" DEVICE float __nv_sinf(float);
extern "C" DEVICE double __nv_sin(double);

KERNEL BOUNDS(128) void sines(float *data) {
  for (int k = 0; k < 1000; k++)
    data[THREAD] += __nv_sinf(data[THREAD + k]);
}

KERNEL BOUNDS(128) void beside(const unsigned char *text, double *out) { out[THREAD] = __nv_sin(commonest<32>(text)); }
