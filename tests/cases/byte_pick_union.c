// Two words written whole, then read back one byte at a time at run-time positions.
static inline unsigned pick4(unsigned a, unsigned b, unsigned sel) {
  union {
    unsigned w[2];
    unsigned char b[8];
  } src = {{a, b}};
  unsigned r = 0;
  for (int k = 0; k < 4; k++)
    r |= (unsigned)src.b[(sel >> (4 * k)) & 7] << (8 * k);
  return r;
}
void kernel(const unsigned *in, unsigned *out) {
  for (int i = 0; i < 4; i++)
    out[i] = pick4(in[3 * i], in[3 * i + 1], in[3 * i + 2]);
}
