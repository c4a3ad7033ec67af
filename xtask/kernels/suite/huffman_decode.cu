// Codec: builds each block's canonical Huffman code from its code lengths, then decodes the block.
#include "prelude.h"

constexpr int Symbols = 64, MaxBits = 15;

KERNEL __launch_bounds__(128)
    huffman_decode(const u8 *lengths, const u32 *streams, u8 *decoded, int block_length, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u8 with_length[MaxBits + 1] = {}, next_slot[MaxBits + 1], by_code[Symbols];
  for (int symbol = 0; symbol < Symbols; symbol++)
    with_length[lengths[symbol * count + i]]++;
  for (int length = 1, slot = 0; length <= MaxBits; slot += with_length[length++])
    next_slot[length] = slot;
  for (int symbol = 0; symbol < Symbols; symbol++)
    by_code[next_slot[lengths[symbol * count + i]]++] = symbol;

  u64 bits = 0;
  int available = 0, words_read = 0;
  for (int at = 0; at < block_length; at++) {
    if (available < MaxBits) {
      bits |= u64(streams[words_read++ * count + i]) << available;
      available += 32;
    }
    int rank = 0, shorter = 0;
    for (int length = 1; length <= MaxBits; length++) {
      rank = 2 * rank + (bits & 1);
      bits >>= 1;
      available--;
      if (rank < with_length[length])
        break;
      rank -= with_length[length];
      shorter += with_length[length];
    }
    decoded[at * count + i] = by_code[shorter + rank];
  }
}

#ifdef SETUP
// Splitting leaves keeps the code complete, so that random bits are a valid stream.
KERNEL setup(u8 *lengths, const u32 *, u8 *, int, int count) {
  u8 *own = lengths + global_index();
  Random random = thread_random();
  own[0] = own[count] = 1;
  for (int leaves = 2; leaves < Symbols;) {
    u8 &leaf = own[random.below(leaves) * count];
    if (leaf < MaxBits)
      own[leaves++ * count] = ++leaf;
  }
}
#endif
