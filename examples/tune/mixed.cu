// Three kernels with private arrays and one without, for `scratch profile` and `scratch tune`.
#include <cuda_runtime.h>
#include <stdio.h>

constexpr int Threads = 1 << 18;

static __device__ unsigned next(unsigned &State) { return (State = State * 1664525u + 1013904223u) >> 16; }
static __device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void seed(unsigned *Data) { Data[thread()] = thread() * 2654435761u; }

// Each thread indexes by its own data.
extern "C" __global__ void histogram(unsigned *Data, int Samples) {
  unsigned Bins[64] = {}, State = Data[thread()];
  for (int I = 0; I < Samples; I++)
    Bins[next(State) % 64]++;
  Data[thread()] += Bins[next(State) % 64];
}

// All threads use the same index.
extern "C" __global__ void delay(unsigned *Data, int Samples, int Lag) {
  unsigned Ring[24] = {}, State = Data[thread()];
  for (int I = 0; I < Samples; I++)
    Ring[I % 24] = next(State) + Ring[(I + Lag) % 24];
  Data[thread()] += Ring[Lag];
}

// The array is far too large for shared memory, but only its start is in use.
extern "C" __global__ void walk(unsigned *Data, int Steps) {
  unsigned Stack[512], State = Data[thread()], Sum = 0;
  int Depth = 0;
  for (int I = 0; I < Steps; I++) {
    if (Depth == 0 || (Depth < 512 && next(State) % 5 < 2))
      Stack[Depth++] = next(State);
    else
      Sum += Stack[--Depth];
  }
  Data[thread()] += Sum;
}

int main() {
  static unsigned Results[Threads];
  unsigned *Data, Sum = 0;
  cudaMalloc(&Data, sizeof Results);
  seed<<<Threads / 256, 256>>>(Data);
  for (int I = 0; I < 5; I++) {
    histogram<<<Threads / 128, 128>>>(Data, 500);
    delay<<<Threads / 512, 512>>>(Data, 500, 7);
    walk<<<Threads / 64, 64>>>(Data, 500);
  }
  if (cudaMemcpy(Results, Data, sizeof Results, cudaMemcpyDeviceToHost) != cudaSuccess)
    return 1;
  for (unsigned Result : Results)
    Sum = Sum * 31 + Result;
  printf("Checksum %08x\n", Sum);
}
