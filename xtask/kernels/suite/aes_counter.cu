// Table-driven cipher: AES in counter mode with a key for each thread, and its tables in shared memory.
#include "prelude.h"

__device__ inline u32 rotate_right(u32 x, int bits) { return x >> bits | x << (-bits & 31); }

// The substitution box is a byte of the first table. Takes each byte from a different word.
__device__ inline u32 substitute(const u32 *table, u32 a, u32 b, u32 c, u32 d) {
  return (table[a >> 24] & 0xff00) << 16 | (table[b >> 16 & 255] & 0xff00) << 8 | (table[c >> 8 & 255] & 0xff00) |
         (table[d & 255] & 0xff00) >> 8;
}

KERNEL __launch_bounds__(128)
    aes_counter(const u32 *table, const u32 *keys, uint4 *streams, int key_words, int blocks, int count) {
  __shared__ u32 tables[4][256];
  for (int k = index_in_block(); k < 1024; k += block_size())
    tables[k / 256][k % 256] = rotate_right(table[k % 256], k / 256 * 8);
  __syncthreads();
  int i = global_index();
  if (i >= count)
    return;

  int rounds = key_words + 6;
  u32 schedule[60], constant = 1;
  for (int k = 0; k < key_words; k++)
    schedule[k] = keys[k * count + i];
  for (int k = key_words; k < 4 * (rounds + 1); k++) {
    u32 word = schedule[k - 1];
    if (k % key_words == 0) {
      word = rotate_right(substitute(tables[0], word, word, word, word), 24) ^ constant << 24;
      constant = constant << 1 ^ (constant & 0x80 ? 0x11b : 0);
    } else if (key_words == 8 && k % 8 == 4) {
      word = substitute(tables[0], word, word, word, word);
    }
    schedule[k] = schedule[k - key_words] ^ word;
  }

  auto mix = [](u32 a, u32 b, u32 c, u32 d) {
    return tables[0][a >> 24] ^ tables[1][b >> 16 & 255] ^ tables[2][c >> 8 & 255] ^ tables[3][d & 255];
  };
  for (int counter = 0; counter < blocks; counter++) {
    uint4 s = {schedule[0], schedule[1], schedule[2], schedule[3] ^ counter};
    const u32 *key = schedule + 4;
    for (int round = 1; round < rounds; round++, key += 4)
      s = {mix(s.x, s.y, s.z, s.w) ^ key[0], mix(s.y, s.z, s.w, s.x) ^ key[1], mix(s.z, s.w, s.x, s.y) ^ key[2],
           mix(s.w, s.x, s.y, s.z) ^ key[3]};
    streams[counter * count + i] = {
        substitute(tables[0], s.x, s.y, s.z, s.w) ^ key[0], substitute(tables[0], s.y, s.z, s.w, s.x) ^ key[1],
        substitute(tables[0], s.z, s.w, s.x, s.y) ^ key[2], substitute(tables[0], s.w, s.x, s.y, s.z) ^ key[3]};
  }
}

#ifdef SETUP
__device__ inline u32 multiply(u32 a, u32 b) {
  u32 product = 0;
  for (; b; b >>= 1, a = a << 1 ^ (a & 0x80 ? 0x11b : 0))
    product ^= b & 1 ? a : 0;
  return product;
}

KERNEL setup(u32 *table, const u32 *, uint4 *, int, int, int) {
  int i = global_index();
  if (i >= 256)
    return;
  u32 inverse = 255;
  while (inverse > 0 && multiply(i, inverse) != 1)
    inverse--;
  u32 spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
  u32 s = (spread ^ spread >> 8 ^ 0x63) & 255;
  table[i] = multiply(s, 2) << 24 | s << 16 | s << 8 | multiply(s, 3);
}
#endif
