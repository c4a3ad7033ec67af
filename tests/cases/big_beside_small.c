// A 1 KiB array too big for registers next to a 16-byte one that fits.
void kernel(const unsigned *in, unsigned *out) {
  unsigned big[256], tiny[4] = {1, 2, 3, 4};
  for (int i = 0; i < 256; i++)
    big[i] = in[i] + (unsigned)i;
  for (unsigned s = 0, n = in[0] & 31; s < n; s++) {
    unsigned w = in[1 + s];
    big[w & 255] += big[(w >> 8) & 255] ^ big[(w >> 16) & 255];
    tiny[w >> 30] += big[(w >> 4) & 255];
  }
  out[0] = tiny[in[40] & 3];
}
