/* Per-work-item scratchpads and placement hints for C, OpenCL C, CUDA and HIP.
 *
 *   SCRATCH_PAD(float, tile, 4, 8);       tile[0][0] to tile[3][7], uninitialised
 *   SCRATCH_SHARED unsigned counts[64];   asks for a home; also goes on a kernel
 *
 * Compile with clang -fpass-plugin=libscratch.so. Under other compilers, or with SCRATCH_NO_PLUGIN defined, a
 * scratchpad is an ordinary local array and the hints are empty. */
#ifndef SCRATCH_H
#define SCRATCH_H

#if defined(__clang__) && !defined(__NVCC__) && !defined(SCRATCH_NO_PLUGIN)

#define SCRATCH_REGISTERS __attribute__((annotate("scratch.registers")))
#define SCRATCH_SHARED __attribute__((annotate("scratch.shared")))
#define SCRATCH_LEAVE __attribute__((annotate("scratch.leave")))

#if defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)
#define SCRATCH_DETAIL_SPACE __private
#else
#define SCRATCH_DETAIL_SPACE
#endif

#if defined(__CUDA__) || defined(__HIP__)
#define SCRATCH_DETAIL_ATTRIBUTES __attribute__((host, device, nothrow))
#else
#define SCRATCH_DETAIL_ATTRIBUTES __attribute__((nothrow))
#endif

/* One slot for each call site, in the frame of the nearest caller that is not always_inline; null for zero bytes.
 * Both operands must be constants, and `align` a power of two. */
SCRATCH_DETAIL_ATTRIBUTES SCRATCH_DETAIL_SPACE void *scratch_alloca(__SIZE_TYPE__ bytes,
                                                                    __SIZE_TYPE__ align) __asm__("scratch.alloca");

#ifdef __cplusplus
#define SCRATCH_DETAIL_PAD(type, name, outer, inner)                                                                   \
  static_assert(__is_trivially_copyable(type) && __is_trivially_constructible(type),                                   \
                "a scratchpad holds plain data only");                                                                 \
  auto &name = *static_cast<SCRATCH_DETAIL_SPACE __typeof__(type)(*) outer inner>(                                     \
      scratch_alloca(sizeof(__typeof__(type) outer inner), alignof(type)))
#else
/* C has no references, so the name is what the array would decay to. */
#define SCRATCH_DETAIL_PAD(type, name, outer, inner)                                                                   \
  SCRATCH_DETAIL_SPACE __typeof__(type)(*const name) inner =                                                           \
      (SCRATCH_DETAIL_SPACE __typeof__(type)(*) inner)scratch_alloca(sizeof(__typeof__(type) outer inner),             \
                                                                     __extension__ _Alignof(type))
#endif

#else

#define SCRATCH_REGISTERS
#define SCRATCH_SHARED
#define SCRATCH_LEAVE
#define SCRATCH_DETAIL_PAD(type, name, outer, inner) type name outer inner

#endif

#define SCRATCH_DETAIL_PAD1(type, name, a) SCRATCH_DETAIL_PAD(type, name, [a], )
#define SCRATCH_DETAIL_PAD2(type, name, a, b) SCRATCH_DETAIL_PAD(type, name, [a], [b])
#define SCRATCH_DETAIL_PAD3(type, name, a, b, c) SCRATCH_DETAIL_PAD(type, name, [a], [b][c])
#define SCRATCH_DETAIL_PAD4(type, name, a, b, c, d) SCRATCH_DETAIL_PAD(type, name, [a], [b][c][d])

/* Declares `name` as an array of `type` with one to four constant dimensions, outermost first. */
#define SCRATCH_DETAIL_FIFTH(a, b, c, d, fifth, ...) fifth
#define SCRATCH_PAD(type, name, ...)                                                                                   \
  SCRATCH_DETAIL_FIFTH(__VA_ARGS__, SCRATCH_DETAIL_PAD4, SCRATCH_DETAIL_PAD3, SCRATCH_DETAIL_PAD2,                     \
                       SCRATCH_DETAIL_PAD1, )                                                                          \
  (type, name, __VA_ARGS__)

#endif
