// A table of pointers into two arrays, which are swapped by the data.
void kernel(const unsigned *in, unsigned *out) {
  unsigned low[3] = {in[0], in[1], in[2]}, high[6] = {in[3], in[4], in[5], in[6], in[7], in[8]};
  unsigned *row[3] = {low, high, high + 3};
  for (unsigned s = 0, n = in[9] & 7; s < n; s++) {
    unsigned i = in[16 + s] % 3, j = in[32 + s] % 3, *first = row[i];
    row[i] = row[j];
    row[j] = first;
    row[0][j] += row[2][i];
  }
  for (int r = 0; r < 3; r++)
    out[r] = row[r][in[10] % 3] + low[r] + high[r];
}
