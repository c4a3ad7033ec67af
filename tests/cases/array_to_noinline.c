// A read-only private struct handed by address to a helper that is not inlined.
struct set {
  unsigned v[8];
};
__attribute__((noinline)) static unsigned look(const struct set *s, unsigned i) {
  return s->v[i & 7] + s->v[(i >> 3) & 7];
}
void kernel(const unsigned *in, unsigned *out) {
  struct set s;
  __builtin_memcpy(&s, in, sizeof s);
  out[0] = look(&s, in[8]);
  out[1] = look(&s, in[9]);
}
