// Hashing: SHA3-256 of short messages. The permutation's state takes most of the registers.
#include "prelude.h"

constexpr int RateBytes = 136;

__device__ inline u64 rotate(u64 x, int bits) { return x << bits | x >> (-bits & 63); }

__device__ inline void absorb(u64 *state, const u64 *block, const u64 *round_constants) {
  for (int k = 0; k < RateBytes / 8; k++)
    state[k] ^= block[k];
  for (int round = 0; round < 24; round++) {
    u64 parity[5], moved[25];
#pragma unroll
    for (int x = 0; x < 5; x++)
      parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
#pragma unroll
    for (int k = 0; k < 25; k++)
      state[k] ^= parity[(k + 4) % 5] ^ rotate(parity[(k + 1) % 5], 1);
    moved[0] = state[0];
    int x = 1, y = 0;
#pragma unroll
    for (int t = 0; t < 24; t++) {
      int next_y = (2 * x + 3 * y) % 5;
      moved[y + 5 * next_y] = rotate(state[x + 5 * y], (t + 1) * (t + 2) / 2 % 64);
      x = y, y = next_y;
    }
#pragma unroll
    for (int k = 0; k < 25; k++)
      state[k] = moved[k] ^ (~moved[k / 5 * 5 + (k + 1) % 5] & moved[k / 5 * 5 + (k + 2) % 5]);
    state[0] ^= round_constants[round];
  }
}

KERNEL __launch_bounds__(128, 6)
    sha3_digest(const u8 *messages, const u8 *lengths, const u64 *round_constants, u64 *digests, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u64 state[25] = {}, block[RateBytes / 8];
  u8 *bytes = reinterpret_cast<u8 *>(block);
  for (int start = 0, length = lengths[i]; start <= length; start += RateBytes) {
    int used = min(length - start, RateBytes);
    for (u64 &word : block)
      word = 0;
    for (int k = 0; k < used; k++)
      bytes[k] = messages[(start + k) * count + i];
    if (used < RateBytes) {
      bytes[used] = 0x06;
      bytes[RateBytes - 1] |= 0x80;
    }
    absorb(state, block, round_constants);
  }
  for (int k = 0; k < 4; k++)
    digests[k * count + i] = state[k];
}

#ifdef SETUP
KERNEL setup(const u8 *, const u8 *, u64 *round_constants, u64 *, int) {
  if (global_index() > 0)
    return;
  u8 shifter = 1;
  for (int k = 0; k < 24 * 7; k++) {
    round_constants[k / 7] |= u64(shifter & 1) << ((1 << k % 7) - 1);
    shifter = shifter << 1 ^ (shifter & 0x80 ? 0x71 : 0);
  }
}
#endif
