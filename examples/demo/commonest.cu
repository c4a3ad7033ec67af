// Each thread finds the commonest of 64 grey levels among its samples. Compiles as CUDA and as HIP, with no toolkit.

#ifdef __AMDGPU__
#define THREAD (__builtin_amdgcn_workgroup_id_x() * 128 + __builtin_amdgcn_workitem_id_x())
#else
#define THREAD (__nvvm_read_ptx_sreg_ctaid_x() * 128 + __nvvm_read_ptx_sreg_tid_x())
#endif
#define KERNEL extern "C" __attribute__((global, launch_bounds(128), amdgpu_flat_work_group_size(1, 128))) void

KERNEL commonest(const unsigned char *samples, int length, unsigned char *result) {
  unsigned counts[64] = {};
  int best = 0;
  for (int i = 0; i < length; ++i) {
    int level = samples[THREAD * length + i] / 4;
    if (++counts[level] > counts[best])
      best = level;
  }
  result[THREAD] = best;
}
