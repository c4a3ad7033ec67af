// Text search: the Levenshtein distance from one query to every dictionary word, a row at a time.
#include "prelude.h"

constexpr int MaxLength = 32;

KERNEL __launch_bounds__(256)
    edit_distance(const u8 *letters, const u8 *lengths, const u8 *query, int *distances, int query_length, int count) {
  int i = global_index();
  if (i >= count)
    return;
  int row[MaxLength + 1];
  for (int q = 0; q <= query_length; q++)
    row[q] = q;
  for (int w = 0; w < lengths[i]; w++) {
    u8 letter = letters[w * count + i];
    int diagonal = row[0], left = row[0] = w + 1;
    for (int q = 1; q <= query_length; q++) {
      int above = row[q];
      left = row[q] = min(min(above, left) + 1, diagonal + (letter != query[q - 1]));
      diagonal = above;
    }
  }
  distances[i] = row[query_length];
}

#ifdef SETUP
KERNEL setup(u8 *letters, u8 *lengths, u8 *query, int *, int query_length, int count) {
  int i = global_index();
  Random random = thread_random();
  lengths[i] = 16 + random.below(MaxLength - 15);
  for (int w = 0; w < MaxLength; w++)
    letters[w * count + i] = 'a' + random.below(26);
  if (i < query_length)
    query[i] = 'a' + random.below(26);
}
#endif
