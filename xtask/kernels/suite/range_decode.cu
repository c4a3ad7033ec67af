// Codec: an adaptive binary range decoder whose six-bit symbols walk a tree of probabilities.
#include "prelude.h"

constexpr int SymbolBits = 6, Symbols = 1 << SymbolBits, Precision = 11, Inertia = 5;

KERNEL __launch_bounds__(128)
    range_decode(const u8 *streams, u8 *decoded, int stream_length, int block_length, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u16 zero_chance[Symbols];
  for (int node = 0; node < Symbols; node++)
    zero_chance[node] = 1 << (Precision - 1);
  u32 range = 0xffffffff, code = 0;
  int read = 0;
  while (read < 4)
    code = code << 8 | streams[read++ * count + i];
  for (int at = 0; at < block_length; at++) {
    int node = 1;
    for (int bit = 0; bit < SymbolBits; bit++) {
      u32 chance = zero_chance[node], split = (range >> Precision) * chance;
      if (code < split) {
        range = split;
        zero_chance[node] = chance + (((1 << Precision) - chance) >> Inertia);
        node = 2 * node;
      } else {
        range -= split;
        code -= split;
        zero_chance[node] = chance - (chance >> Inertia);
        node = 2 * node + 1;
      }
      if (range < 1 << 24) {
        range <<= 8;
        code = code << 8 | (read < stream_length ? streams[read++ * count + i] : 0);
      }
    }
    decoded[at * count + i] = node - Symbols;
  }
}
