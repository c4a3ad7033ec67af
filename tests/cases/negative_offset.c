// Negative constant and negative variable offsets from interior and one-past-the-end pointers.
void kernel(const unsigned *in, unsigned *out) {
  unsigned a[8];
  for (int i = 0; i < 8; i++)
    a[i] = in[i];
  unsigned long long n = (in[8] & 7) + 1;
  unsigned *p = a + n, *end = a + 8;
  p[-1] ^= in[9];
  out[0] = end[-1 - (int)(in[10] & 7)];
  out[1] = (a + 4)[(signed char)in[11] % 4];
  out[2] = p[-1];
}
