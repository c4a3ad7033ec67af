// Launches kernels in each way that the collector has to see. The argument chooses the way.
#include <cuda_runtime.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern "C" __global__ void framed(int *Out, int Index) {
  int Words[64];
  for (int I = 0; I < 64; I++)
    Words[I * Index % 64] = Out[0] + I;
  Out[0] = Words[Index];
}

extern "C" __global__ void empty() {}

int main(int, char **Arguments) {
  auto Is = [&](const char *Way) { return strcmp(Arguments[1], Way) == 0; };
  int *Out;
  cudaMalloc(&Out, sizeof(int));
  framed<<<dim3(3, 2), dim3(16, 4), 512>>>(Is("fault") ? nullptr : Out, 1);
  if (Is("refused"))
    empty<<<1, 2048>>>();
  for (int I = 0; Is("many") && I < 1000000; I++)
    empty<<<1 + I % 1000, 32>>>();
  if (Is("graph")) {
    cudaStream_t Stream;
    cudaGraph_t Graph;
    cudaGraphExec_t Instance;
    cudaStreamCreate(&Stream);
    cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
    empty<<<1, 32, 0, Stream>>>();
    empty<<<1, 32, 0, Stream>>>();
    cudaStreamEndCapture(Stream, &Graph);
    cudaGraphInstantiate(&Instance, Graph);
    for (int I = 0; I < 5; I++)
      cudaGraphLaunch(Instance, Stream);
  }
  cudaDeviceSynchronize();
  if (Is("killed")) {
    sleep(1);
    _exit(0);
  }
}
