// A 128-byte buffer read and written in 32-byte vector slices at run-time slice numbers.
typedef unsigned char slice __attribute__((vector_size(32)));
void kernel(const unsigned *in, unsigned *out) {
  slice buf[4];
  for (int i = 0; i < 4; i++) {
    slice t;
    __builtin_memcpy(&t, in + 8 * i, 32);
    buf[i] = t;
  }
  for (int s = 0; s < 4; s++) {
    unsigned w = in[32 + s];
    buf[w & 3] ^= buf[(w >> 2) & 3] + buf[(w >> 4) & 3];
  }
  slice r = buf[in[40] & 3];
  __builtin_memcpy(out, &r, 32);
}
