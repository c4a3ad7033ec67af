// One kernel around one of Eigen's fixed-size solvers, which SOLVE applies to the matrix `a` and the vector `b`.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_CPUID
#define EIGEN_NO_CUDA
#define EIGEN_NO_DEBUG
#define EIGEN_NO_IO
#define EIGEN_NO_MALLOC
#define EIGEN_OPTIMIZATION_BARRIER(value)
#define EIGEN_STACK_ALLOCATION_LIMIT 0
#include <Eigen/Dense>

// Only code for matrices of a run-time size calls these.
extern "C" void *malloc(size_t) noexcept { __builtin_trap(); }
extern "C" void free(void *) noexcept {}
void *operator new(size_t) { __builtin_trap(); }

using Square = Eigen::Matrix<double, SIZE, SIZE>;
using Column = Eigen::Matrix<double, SIZE, 1>;

extern "C" __attribute__((device_kernel)) void solve(const Square *matrices, Column *columns) {
#ifdef __AMDGPU__
  unsigned thread = __builtin_amdgcn_workitem_id_x();
#else
  unsigned thread = __nvvm_read_ptx_sreg_tid_x();
#endif
  const Square a = matrices[thread];
  const Column b = columns[thread];
  columns[thread] = SOLVE;
}
