// Inputs: at each position, and after each character, the 26 letters in some rotation.
#include "prelude.h"

struct Charset {
  u32 characters[256], length;
};

__device__ inline void fill(Charset &charset, int rotation) {
  charset.length = 26;
  for (int k = 0; k < 26; k++)
    charset.characters[k] = 'a' + (k + rotation) % 26;
}

KERNEL setup(u32 *, Charset *roots, Charset *successors, u64, int length, int, u32, u32, u32, u64) {
  int i = global_index();
  if (i == 0)
    fill(roots[0], 0);
  if (i < length * 256)
    fill(successors[i], i);
}
