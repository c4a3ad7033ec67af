// Cryptography: raises big numbers in Montgomery form to a public exponent, for moduli of up to 1,024 bits.
#include "prelude.h"

constexpr int MaxLimbs = 32;

// Sets a to a * b / R modulo the modulus; b may be a itself.
__device__ inline void multiply(u32 *a, const u32 *b, const u32 *modulus, u32 inverse, int limbs) {
  u32 sum[MaxLimbs + 1];
  for (int j = 0; j <= limbs; j++)
    sum[j] = 0;
  for (int k = 0; k < limbs; k++) {
    u32 digit = b[k];
    u64 carry = 0;
    for (int j = 0; j < limbs; j++) {
      carry += u64(a[j]) * digit + sum[j];
      sum[j] = u32(carry);
      carry >>= 32;
    }
    u64 top = carry + sum[limbs];
    u32 factor = sum[0] * inverse;
    carry = (u64(factor) * modulus[0] + sum[0]) >> 32;
    for (int j = 1; j < limbs; j++) {
      carry += u64(factor) * modulus[j] + sum[j];
      sum[j - 1] = u32(carry);
      carry >>= 32;
    }
    top += carry;
    sum[limbs - 1] = u32(top);
    sum[limbs] = top >> 32;
  }
  u32 borrow = 0;
  for (int j = 0; j < limbs; j++) {
    u64 difference = u64(sum[j]) - modulus[j] - borrow;
    a[j] = u32(difference);
    borrow = difference >> 63;
  }
  if (borrow > sum[limbs])
    for (int j = 0; j < limbs; j++)
      a[j] = sum[j];
}

KERNEL __launch_bounds__(128)
    montgomery_power(const u32 *modulus, const u32 *bases, u32 *powers, u32 exponent, int limbs, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u32 inverse = modulus[0];
  for (int step = 0; step < 4; step++)
    inverse *= 2 - modulus[0] * inverse;
  inverse = 0 - inverse;

  u32 base[MaxLimbs], power[MaxLimbs];
  for (int j = 0; j < limbs; j++)
    power[j] = base[j] = bases[j * count + i];
  int bit = 31;
  while (bit > 0 && !(exponent >> bit))
    bit--;
  while (bit-- > 0) {
    multiply(power, power, modulus, inverse, limbs);
    if (exponent >> bit & 1)
      multiply(power, base, modulus, inverse, limbs);
  }
  for (int j = 0; j < limbs; j++)
    powers[j * count + i] = power[j];
}

#ifdef SETUP
// The modulus is odd and larger than every base.
KERNEL setup(u32 *modulus, u32 *bases, u32 *, u32, int limbs, int count) {
  int i = global_index();
  bases[(limbs - 1) * count + i] >>= 1;
  if (i == 0) {
    modulus[0] |= 1;
    modulus[limbs - 1] |= 1u << 31;
  }
}
#endif
