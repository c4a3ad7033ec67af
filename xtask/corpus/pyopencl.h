// One kernel that applies FUNCTION, one of PyOpenCL's special functions, to each element `x` with the order `v`.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PYOPENCL_DEFINE_CDOUBLE
#include <pyopencl-complex.h>

#include <pyopencl-bessel-j-complex.cl>
#include <pyopencl-bessel-j.cl>
#include <pyopencl-bessel-y.cl>
#include <pyopencl-hankel-complex.cl>

kernel void apply(global double *data, double v) {
  double x = data[get_global_id(0)];
  cdouble_t z = cdouble_new(x, data[0]), first, second;
  data[get_global_id(0)] = (FUNCTION);
}
