// 2-, 4- and 8-byte accesses at arbitrary byte offsets that straddle the words of an array.
void kernel(const unsigned *in, unsigned *out) {
  unsigned a[8];
  for (int i = 0; i < 8; i++)
    a[i] = in[i];
  unsigned char *b = (unsigned char *)a;
  unsigned short h = (unsigned short)in[8];
  unsigned w;
  unsigned long long d;
  __builtin_memcpy(b + in[9] % 31, &h, 2);
  __builtin_memcpy(&w, b + in[10] % 29, 4);
  __builtin_memcpy(&d, b + in[11] % 25, 8);
  out[0] = w;
  out[1] = (unsigned)d;
  out[2] = (unsigned)(d >> 32);
  out[3] = a[in[12] & 7];
}
