// Each thread finds the commonest symbol in its own piece of text. nvcc keeps `counts` in local memory.

#include <cuda_runtime.h>

#include <cstdio>
#include <vector>

constexpr unsigned Symbols = 64;
constexpr unsigned Length = 1024;
constexpr unsigned Threads = 1U << 18;
constexpr unsigned Block = 128;

__global__ void commonest(const unsigned char *text, unsigned *result) {
  const unsigned thread = (blockIdx.x * blockDim.x) + threadIdx.x;
  unsigned counts[Symbols] = {};
  unsigned best = 0;
  for (unsigned i = 0; i < Length; i++) {
    const unsigned symbol = text[(i * Threads) + thread] % Symbols;
    if (++counts[symbol] > counts[best])
      best = symbol;
  }
  atomicAdd(result, best);
}

int main() {
  std::vector<unsigned char> text(size_t{Length} * Threads);
  unsigned state = 1;
  for (unsigned char &symbol : text) {
    state = (state * 1664525) + 1013904223;
    symbol = state >> 24;
  }
  unsigned char *onDevice = nullptr;
  unsigned *result = nullptr;
  cudaMalloc(&onDevice, text.size());
  cudaMalloc(&result, sizeof *result);
  cudaMemcpy(onDevice, text.data(), text.size(), cudaMemcpyHostToDevice);
  cudaMemset(result, 0, sizeof *result);
  commonest<<<Threads / Block, Block>>>(onDevice, result);
  unsigned sum = 0;
  cudaMemcpy(&sum, result, sizeof sum, cudaMemcpyDeviceToHost);
  const cudaError_t status = cudaGetLastError();
  std::printf("%s; the sum is %u\n", cudaGetErrorString(status), sum);
  return status == cudaSuccess ? 0 : 1;
}
