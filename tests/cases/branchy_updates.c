// An array threaded through nested branches, an early continue and a loop exit, with read-only blocks between.
void kernel(const unsigned *in, unsigned *out) {
  unsigned a[14] = {0}, seen = 0;
  for (unsigned s = 0, n = in[0] & 31; s < n; s++) {
    unsigned w = in[1 + s];
    if (w & 1) {
      seen += a[(w >> 8) % 14];
      if (w & 2)
        continue;
    }
    if (w & 4)
      a[(w >> 12) % 14] = w;
    else if ((w & 0xf8) == 0)
      break;
    if (w & 8)
      a[0] += seen;
  }
  out[0] = seen;
  out[1] = a[in[40] % 14];
}
