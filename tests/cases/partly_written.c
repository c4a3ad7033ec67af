// Only a run-time-length prefix is ever written or read; the unwritten tail must not taint it.
void kernel(const unsigned *in, unsigned *out) {
  unsigned char kept[12];
  unsigned n = 0;
  for (int i = 0; i < 12; i++)
    if (in[i] & 256)
      kept[n++] = (unsigned char)in[i];
  out[0] = n;
  out[1] = n ? kept[in[12] % n] : 0;
  out[2] = n ? kept[n - 1] : 0;
}
