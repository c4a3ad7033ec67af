// Web crawling: decodes the percent escapes of each URL path, resolves its dot segments, and hashes the result.
#include "prelude.h"

constexpr int MaxPath = 120;

__device__ inline int hex_digit(int c) { return c <= '9' ? c - '0' : (c | 32) - 'a' + 10; }

KERNEL __launch_bounds__(256) path_digest(const u8 *texts, const u8 *lengths, u64 *digests, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u8 path[MaxPath + 2];
  path[0] = '/';
  int length = lengths[i], size = 1, segment = 1;
  for (int at = 0; at <= length; at++) {
    int c = at < length ? texts[at * count + i] : '/';
    if (c != '/') {
      if (c == '%' && at + 2 < length) {
        c = 16 * hex_digit(texts[(at + 1) * count + i]) + hex_digit(texts[(at + 2) * count + i]);
        at += 2;
      }
      path[size++] = c;
      continue;
    }
    int span = size - segment;
    if (span == 1 && path[segment] == '.') {
      size = segment;
    } else if (span == 2 && path[segment] == '.' && path[segment + 1] == '.') {
      size = max(segment - 1, 1);
      while (path[size - 1] != '/')
        size--;
    } else if (span > 0) {
      path[size++] = '/';
    }
    segment = size;
  }
  u64 hash = 0xcbf29ce484222325;
  for (int at = 0; at < size; at++)
    hash = (hash ^ path[at]) * 0x100000001b3;
  digests[i] = hash;
}

#ifdef SETUP
KERNEL setup(u8 *texts, u8 *lengths, u64 *, int count) {
  u8 *own = texts + global_index();
  Random random = thread_random();
  int length = 0;
  for (int target = 40 + random.below(MaxPath - 64); length < target;) {
    own[length++ * count] = '/';
    int kind = random.below(10);
    if (kind < 2) {
      for (int dots = 0; dots <= kind; dots++)
        own[length++ * count] = '.';
      continue;
    }
    for (int letters = 2 + random.below(6); letters > 0; letters--) {
      if (random.below(12) == 0) {
        own[length++ * count] = '%';
        own[length++ * count] = '4' + random.below(4);
        own[length++ * count] = 'A' + random.below(6);
      } else {
        own[length++ * count] = 'a' + random.below(26);
      }
    }
  }
  lengths[global_index()] = length;
}
#endif
