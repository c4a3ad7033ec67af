// Table-driven cipher: RC4's key schedule and first 16 bytes of key stream, for a batch of 40-bit keys.
#include "prelude.h"

constexpr int KeyBytes = 5;

KERNEL __launch_bounds__(128) rc4_keystream(const u8 *keys, u32 *streams, int count) {
  int index = global_index();
  if (index >= count)
    return;
  u8 key[KeyBytes], state[256];
  for (int k = 0; k < KeyBytes; k++)
    key[k] = keys[index * KeyBytes + k];
  for (int k = 0; k < 256; k++)
    state[k] = k;
  u8 j = 0;
  for (int k = 0; k < 256; k++) {
    u8 held = state[k];
    j += held + key[k % KeyBytes];
    state[k] = state[j];
    state[j] = held;
  }
  u8 i = 0;
  j = 0;
  for (int w = 0; w < 4; w++) {
    u32 word = 0;
    for (int b = 0; b < 4; b++) {
      u8 first = state[++i];
      j += first;
      u8 second = state[i] = state[j];
      state[j] = first;
      word |= u32(state[u8(first + second)]) << 8 * b;
    }
    streams[w * count + index] = word;
  }
}
