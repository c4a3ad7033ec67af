// A hot array of SIZE words at indices that differ between threads, for either GPU family.
#ifndef SIZE
#define SIZE 32
#endif
#ifndef ON_KERNEL
#define ON_KERNEL
#endif
#ifndef ON_ARRAY
#define ON_ARRAY
#endif
#ifndef IN_LOOP
#define IN_LOOP
#endif

#ifdef __AMDGPU__
#define THREAD __builtin_amdgcn_workitem_id_x()
#else
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#endif

ON_KERNEL __attribute__((device_kernel)) void histogram(const unsigned *in, unsigned *out, int count) {
  ON_ARRAY unsigned bins[SIZE] = {0};
  for (int i = 0; i < count; i++) {
    bins[in[i * 1024 + THREAD] % SIZE] += i;
    IN_LOOP;
  }
  out[THREAD] = bins[in[THREAD] % SIZE];
}
