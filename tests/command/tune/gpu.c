// A stand-in for NVIDIA's driver and for CUPTI, laid out by CUPTI's own headers.
// As a library it is both of those. As a program it "launches" kernels: main says how.
#include <cupti.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef PROGRAM
static CUpti_BuffersCallbackRequestFunc Request;
static CUpti_BuffersCallbackCompleteFunc Complete;
static CUpti_CallbackFunc Callback;
static uint8_t *Buffer;
static size_t Size, Used;
static _Atomic char Busy;

// Every record takes this much room.
typedef union {
  CUpti_ActivityKernel10 Kernel;
  CUpti_ActivityDevice5 Device;
} Record;

static void deliver(void) {
  if (Buffer)
    Complete(NULL, 0, Buffer, Size, Used);
  Buffer = NULL;
}

static void lock(void) {
  while (__c11_atomic_exchange(&Busy, 1, __ATOMIC_ACQUIRE)) {
  }
}

static void add(Record New) {
  size_t MostRecords;
  lock();
  if (Used + sizeof New > Size)
    deliver();
  if (!Buffer) {
    Request(&Buffer, &Size, &MostRecords);
    Used = 0;
  }
  memcpy(Buffer + Used, &New, sizeof New);
  Used += sizeof New;
  Busy = 0;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc Requested,
                                           CUpti_BuffersCallbackCompleteFunc Completed) {
  Request = Requested;
  Complete = Completed;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind Kind) {
  if (Kind == CUPTI_ACTIVITY_KIND_DEVICE)
    add((Record){.Device = {.kind = Kind, .computeCapabilityMajor = 9, .id = 3, .name = "Stand-in GPU"}});
  return Kind == CUPTI_ACTIVITY_KIND_DEVICE || Kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? CUPTI_SUCCESS
                                                                                             : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *Start, size_t Valid, CUpti_Activity **Last) {
  *Last = (CUpti_Activity *)(*Last ? (uint8_t *)*Last + sizeof(Record) : Start);
  return (uint8_t *)*Last < Start + Valid ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  lock();
  deliver();
  Busy = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *, CUpti_CallbackFunc Function, void *) {
  Callback = Function;
  return getenv("ANOTHER_PROFILER") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char **Text) {
  *Text = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t *) { return CUPTI_SUCCESS; }
CUptiResult cuptiEnableDomain(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain) { return CUPTI_SUCCESS; }
CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain, CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}

CUresult cuInit(unsigned) {
  const char *Injection = getenv("CUDA_INJECTION64_PATH");
  if (Injection)
    ((int (*)(void))dlsym(dlopen(Injection, RTLD_NOW), "InitializeInjection"))();
  return getenv("NO_GPU") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

void launch(const char *Cubin, size_t CubinSize, const char *Name, int Block, int Launches, int Time, CUresult Result) {
  if (!Request)
    return;
  CUpti_ModuleResourceData Module = {.cubinSize = CubinSize, .pCubin = Cubin};
  Callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
           &(CUpti_ResourceData){.resourceDescriptor = &Module});
  CUpti_ActivityKernel10 Kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .deviceId = 3, .name = Name};
  Kernel.start = 1000, Kernel.end = 1000 + Time;
  Kernel.blockX = Block / 2, Kernel.blockY = 2, Kernel.blockZ = 1, Kernel.gridY = 3, Kernel.gridZ = 1;
  Kernel.registersPerThread = 40, Kernel.staticSharedMemory = 96, Kernel.dynamicSharedMemory = 512;
  for (Kernel.gridX = 1; Kernel.gridX <= Launches; Kernel.gridX++)
    add((Record){.Kernel = Kernel});
  CUpti_CallbackData Call = {CUPTI_API_EXIT, "cuCtxSynchronize", .functionReturnValue = &Result};
  Callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, &Call);
}
#else
void launch(const char *Cubin, size_t CubinSize, const char *Name, int Block, int Launches, int Time, CUresult Result);

// gpu CUBIN KERNEL BLOCK LAUNCHES NANOSECONDS ERROR
int main(int, char **Words) {
  static char Cubin[1 << 22];
  size_t Size = fread(Cubin, 1, sizeof Cubin, fopen(Words[1], "rb"));
  cuInit(0);
  launch(Cubin, Size, Words[2], atoi(Words[3]), atoi(Words[4]), atoi(Words[5]), atoi(Words[6]));
}
#endif
