// What the examples need of the CUDA and HIP headers, so that they build where neither SDK is installed.
#pragma once

#ifndef __global__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#ifdef __HIP__
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#else
#define __launch_bounds__(threads) __attribute__((launch_bounds(threads)))
#endif

struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, struct ihipStream_t *);
#endif

__device__ inline unsigned thread() {
#ifdef __HIP__
  return __builtin_amdgcn_workitem_id_x();
#else
  return __nvvm_read_ptx_sreg_tid_x();
#endif
}
