// The little of CUDA's headers that the kernels use, so that clang needs no toolkit, and a few shared helpers.
#pragma once

#if defined(__clang__) && !defined(__NVCC__) && !defined(__CUDACC_RTC__)
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#include <__clang_cuda_builtin_vars.h>

struct alignas(8) float2 {
  float x, y;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) double2 {
  double x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

__device__ inline int min(int a, int b) { return a < b ? a : b; }
__device__ inline int max(int a, int b) { return a > b ? a : b; }
__device__ inline float fminf(float a, float b) { return __builtin_fminf(a, b); }
__device__ inline float fmaxf(float a, float b) { return __builtin_fmaxf(a, b); }
__device__ inline float fabsf(float a) { return __builtin_fabsf(a); }
__device__ inline float sqrtf(float a) { return __builtin_sqrtf(a); }
__device__ inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
__device__ inline double fabs(double a) { return __builtin_fabs(a); }
__device__ inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
#endif

#define KERNEL extern "C" __global__ void

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

// Kernels over a list count threads in all three dimensions, so that blocks of any shape can check them.
__device__ inline int block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline int index_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ inline int global_index() { return blockIdx.x * block_size() + index_in_block(); }
__device__ inline int global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int global_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

// SplitMix64, for making inputs.
struct Random {
  u64 state;
  __device__ u32 next() {
    u64 z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) >> 32;
  }
  __device__ int below(int limit) { return next() % limit; }
  __device__ float unit() { return (next() >> 8) * 0x1p-24f; }
};
__device__ inline Random thread_random() { return Random{u64(global_index()) << 20}; }
