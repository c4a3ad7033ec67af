// A helper returns four 32-byte records by value; the caller's loop keeps one chosen at run time.
typedef unsigned long long u64;
struct span {
  u64 lo, hi, width, note;
};
struct quad {
  struct span s[4];
};
static inline struct quad split(struct span p, u64 salt) {
  struct quad q;
  for (int k = 0; k < 4; k++) {
    q.s[k].lo = p.lo * (2 * k + 3) + salt;
    q.s[k].hi = p.hi ^ (salt << k);
    q.s[k].width = (p.width >> k) + (salt >> (3 * k));
    q.s[k].note = p.note + q.s[k].lo;
  }
  return q;
}
void kernel(const unsigned *in, unsigned *out) {
  struct span cur = {in[0], in[1], in[2], in[3]};
  unsigned n = in[4] & 31, step = 0;
  for (; step < n; step++) {
    struct quad q = split(cur, in[8 + step]);
    unsigned pick = in[64 + step] & 3;
    if ((q.s[pick].width & 31) == 0)
      break;
    cur = q.s[pick];
  }
  out[0] = (unsigned)cur.lo;
  out[1] = (unsigned)(cur.lo >> 32);
  out[2] = (unsigned)cur.hi;
  out[3] = (unsigned)cur.width;
  out[4] = (unsigned)cur.note;
  out[5] = step;
}
