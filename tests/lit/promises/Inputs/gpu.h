// Stands in for the CUDA and HIP headers, and has a private histogram that is worth moving.
#define KERNEL extern "C" __attribute__((global))
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))
#ifdef __HIP__
#define BOUNDS(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define THREAD __builtin_amdgcn_workitem_id_x()
#else
#define BOUNDS(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#endif

template <int Bins> DEVICE __attribute__((always_inline)) unsigned commonest(const unsigned char *text) {
  unsigned counts[Bins] = {}, best = 0;
  for (unsigned i = 0; i < 256; i++) {
    unsigned bin = text[256 * THREAD + i] % Bins;
    if (++counts[bin] > counts[best])
      best = bin;
  }
  return best;
}
