// Two 16-float arrays live together and updated at run-time indices in one loop.
void kernel(const unsigned *in, unsigned *out) {
  float a[16], b[16];
  for (int i = 0; i < 16; i++) {
    a[i] = (float)(in[i] & 255);
    b[i] = (float)(in[i] >> 24);
  }
  unsigned n = in[16] & 63;
  for (unsigned i = 0; i < n; i++) {
    unsigned w = in[32 + i];
    a[w & 15] += (float)((w >> 8) & 255);
    b[(w >> 4) & 15] += a[(w >> 16) & 15];
  }
  for (int i = 0; i < 16; i++) {
    out[i] = (unsigned)a[i];
    out[16 + i] = (unsigned)b[i];
  }
}
