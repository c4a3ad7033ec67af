// Indices that are often out of range but guarded, plus an overlapping move inside the array.
void kernel(const unsigned *in, unsigned *out) {
  unsigned a[5];
  for (int i = 0; i < 5; i++)
    a[i] = in[i];
  for (int s = 0; s < 4; s++) {
    int i = (int)(in[8 + s] & 15) - 5, j = (int)(in[12 + s] & 15) - 5;
    if (i >= 0 && i < 5)
      a[i] = in[16 + s];
    out[s] = j >= 0 && j < 5 ? a[j] : 77;
  }
  __builtin_memmove(a + 1, a, 12);
  out[4] = a[in[20] % 5];
}
