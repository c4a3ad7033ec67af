// A kernel that relies on max-block-size gets it as its launch bound; one that does not is left without.
// RUN: env SCRATCH_OPTIONS=max-block-size=128 %nvptx %s | FileCheck %s --check-prefix=NVPTX
// RUN: env SCRATCH_OPTIONS=max-block-size=128 %amdgpu -DSIZE=64 %s | FileCheck %s --check-prefix=AMDGPU
// RUN: env SCRATCH_OPTIONS='max-block-size=128;home=memory' %nvptx %s | not grep maxntid
// NVPTX: addrspace(3) global [4096 x i32]
// NVPTX-NOT: alloca
// NVPTX: "nvvm.maxntid"="128"
// AMDGPU: addrspace(3) global [8192 x i32]
// AMDGPU-NOT: alloca
// AMDGPU: "amdgpu-flat-work-group-size"="1,128"
#ifdef __AMDGPU__
// From a bound of 1,024, LLVM 21 infers a least occupancy that leaves no room for shared memory.
#define ON_KERNEL __attribute__((amdgpu_flat_work_group_size(1, 256)))
#endif
#include "Inputs/histogram.h"
