// A volatile access as wide as the whole object, beside an indexed one; the object must stay in memory.
void kernel(const unsigned *in, unsigned *out) {
  union {
    unsigned long long all;
    unsigned half[2];
  } u;
  *(volatile unsigned long long *)&u.all = (unsigned long long)in[0] << 32 | in[1];
  u.half[in[2] & 1] += in[3];
  unsigned long long v = *(volatile unsigned long long *)&u.all;
  out[0] = (unsigned)v;
  out[1] = (unsigned)(v >> 32);
}
