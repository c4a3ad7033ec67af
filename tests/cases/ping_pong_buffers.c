// Two arrays whose pointers swap roles on every trip of a run-time-length loop.
void kernel(const unsigned *in, unsigned *out) {
  unsigned x[4], y[4] = {0}, *from = x, *to = y;
  for (int i = 0; i < 4; i++)
    x[i] = in[i];
  for (unsigned s = 0, n = in[4] & 15; s < n; s++) {
    for (unsigned i = 0; i < 4; i++)
      to[i] = from[(in[8 + s] >> (2 * i)) & 3] * 5 + i;
    unsigned *t = from;
    from = to;
    to = t;
  }
  for (int i = 0; i < 4; i++)
    out[i] = from[i];
}
