// One kernel around one of Boost's algorithms. Each thread has 64 doubles of its own, for input and output.
#define BOOST_DISABLE_ASSERTS
#define BOOST_DISABLE_THREADS
#define BOOST_MATH_NO_LONG_DOUBLE_MATH_FUNCTIONS
#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false
#define BOOST_MATH_DOMAIN_ERROR_POLICY ignore_error
#define BOOST_MATH_EVALUATION_ERROR_POLICY ignore_error
#define BOOST_MATH_OVERFLOW_ERROR_POLICY ignore_error
#define BOOST_MATH_POLE_ERROR_POLICY ignore_error
#define BOOST_MATH_ROUNDING_ERROR_POLICY ignore_error
#define NDEBUG
#include <array>
#include <boost/throw_exception.hpp>
#include <cmath>
#include <cstdint>
#include <cstdlib>

// Stands in for <iostream>, whose global constructor a GPU would not run.
#define _GLIBCXX_IOSTREAM
#include <istream>
namespace std {
extern ostream cout, cerr;
}

// A GPU has no exceptions. As a macro, this also drops the making of the message.
#undef BOOST_THROW_EXCEPTION
#define BOOST_THROW_EXCEPTION(error) __builtin_trap()
void boost::throw_exception(const std::exception &) { __builtin_trap(); }
void boost::throw_exception(const std::exception &, const boost::source_location &) { __builtin_trap(); }
extern "C" void abort() noexcept { __builtin_trap(); }
void std::__throw_bad_alloc() { __builtin_trap(); }
void std::__throw_bad_array_new_length() { __builtin_trap(); }

// Only the multiplication of far longer integers calls these.
void *operator new(size_t) { __builtin_trap(); }
void operator delete(void *, size_t) noexcept {}

// C's mathematical functions, from the OpenCL library.
#define FROM_OPENCL(name, symbol)                                                                                      \
  double opencl_##name(double) asm(symbol);                                                                            \
  extern "C" double name(double x) noexcept { return opencl_##name(x); }
#define FROM_OPENCL_2(name, symbol)                                                                                    \
  double opencl_##name(double, double) asm(symbol);                                                                    \
  extern "C" double name(double x, double y) noexcept { return opencl_##name(x, y); }
FROM_OPENCL(acos, "_Z4acosd")
FROM_OPENCL(cbrt, "_Z4cbrtd")
FROM_OPENCL(cos, "_Z3cosd")
FROM_OPENCL(sin, "_Z3sind")
FROM_OPENCL_2(atan2, "_Z5atan2dd")
FROM_OPENCL_2(hypot, "_Z5hypotdd")

#if defined(ADAMS_BASHFORTH)
#include <boost/numeric/odeint/stepper/adams_bashforth.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
const std::_Placeholder<1> std::placeholders::_1; // Otherwise in the C++ library.
static void apply(double *data) {
  using namespace boost::numeric::odeint;
  using State = std::array<double, 3>;
  auto lorenz = [](const State &x, State &slope, double) {
    slope = {10 * (x[1] - x[0]), x[0] * (28 - x[2]) - x[1], x[0] * x[1] - 8 / 3.0 * x[2]};
  };
  // The default for the first steps uses the heap.
  using First = runge_kutta4<State>;
  adams_bashforth<4, State, double, State, double, array_algebra, default_operations, initially_resizer, First> stepper;
  State x = {data[0], data[1], data[2]};
  for (double time = 0; time < data[4]; time += data[3])
    stepper.do_step(lorenz, x, time, data[3]);
  std::copy(x.begin(), x.end(), data);
}

#elif defined(AUTODIFF)
#include <boost/math/differentiation/autodiff.hpp>
static void apply(double *data) {
  auto x = boost::math::differentiation::make_fvar<double, 5>(data[0]);
  auto y = sqrt(x) / (x * x + data[1]);
  for (int order = 0; order <= 5; order++)
    data[order] = y[order];
}

#elif defined(BINARY_FLOAT)
#include <boost/multiprecision/cpp_bin_float.hpp>
static void apply(double *data) {
  auto *numbers = reinterpret_cast<boost::multiprecision::cpp_bin_float_quad *>(data);
  numbers[0] = numbers[0] * numbers[1] + numbers[2];
}

#elif defined(FLAT_SET)
#include <boost/container/flat_set.hpp>
#include <boost/container/static_vector.hpp>
static void apply(double *data) {
  boost::container::flat_set<int, std::less<int>, boost::container::static_vector<int, 16>> labels;
  for (int i = 0; i < 64 && labels.size() < 16; i++)
    labels.insert(int(data[i]));
  std::copy(labels.begin(), labels.end(), data);
}

#elif defined(GEODESIC)
#include <boost/geometry/formulas/karney_direct.hpp>
#include <boost/geometry/srs/spheroid.hpp>
static void apply(double *data) {
  using Formula = boost::geometry::formula::karney_direct<double, true, true, true, true>;
  auto end = Formula::apply(data[0], data[1], data[2], data[3], boost::geometry::srs::spheroid<double>());
  data[0] = end.lon2, data[1] = end.lat2, data[2] = end.reverse_azimuth, data[3] = end.reduced_length;
}

#elif defined(INTEGER_DIVISION)
#include <boost/multiprecision/cpp_int.hpp>
static void apply(double *data) {
  auto *numbers = reinterpret_cast<boost::multiprecision::uint256_t *>(data);
  numbers[0] = numbers[0] * numbers[1] % numbers[2];
}

#elif defined(NAME_UUID)
#include <boost/uuid/name_generator_sha1.hpp>
static void apply(double *data) {
  auto *uuid = reinterpret_cast<boost::uuids::uuid *>(data);
  *uuid = boost::uuids::name_generator_sha1(*uuid)(data + 3, size_t(data[2]));
}

#elif defined(QUARTIC_ROOTS)
#include <boost/math/tools/quartic_roots.hpp>
static void apply(double *data) {
  auto roots = boost::math::tools::quartic_roots(data[0], data[1], data[2], data[3], data[4]);
  std::copy(roots.begin(), roots.end(), data);
}

#elif defined(RANLUX)
#include <boost/random/ranlux.hpp>
static void apply(double *data) {
  boost::random::ranlux24 generator{uint32_t(data[0])};
  for (int i = 0; i < 64; i++)
    data[i] = generator();
}

#elif defined(ROOT_BRACKETING)
#include <boost/math/tools/toms748_solve.hpp>
static void apply(double *data) {
  auto kepler = [mean = data[0], eccentricity = data[1]](double x) { return x - eccentricity * sin(x) - mean; };
  std::uintmax_t steps = 50;
  using namespace boost::math::tools;
  data[0] = toms748_solve(kepler, 0.0, 7.0, eps_tolerance<double>(), steps).first;
}
#endif

extern "C" __attribute__((device_kernel)) void run(double *data) {
#ifdef __AMDGPU__
  apply(data + 64 * __builtin_amdgcn_workitem_id_x());
#else
  apply(data + 64 * __nvvm_read_ptx_sreg_tid_x());
#endif
}
