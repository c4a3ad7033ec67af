// AMDGPU's attributor has found that the kernel needs no y, z or dispatch packet. With shared memory it does.
// RUN: env SCRATCH_OPTIONS=policy=off %amdgpu %s | grep amdgpu-no-workitem-id-y
// RUN: env SCRATCH_OPTIONS=max-block-size=64 %amdgpu %s | FileCheck %s
// CHECK: @histogram({{.*}} #[[KERNEL:[0-9]+]]
// CHECK: attributes #[[KERNEL]] =
// CHECK-NOT: {{amdgpu-no-workitem-id|amdgpu-no-dispatch-ptr|memory\(}}
// CHECK-SAME: "target-cpu"
#define SIZE 64
#ifdef __AMDGPU__
// From a bound of 1,024, LLVM 21 infers a least occupancy that leaves no room for shared memory.
#define ON_KERNEL __attribute__((amdgpu_flat_work_group_size(1, 256)))
#endif
#include "Inputs/histogram.h"
