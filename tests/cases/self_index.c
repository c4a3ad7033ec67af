// A value loaded from an array is the next index into the same array, with no arithmetic between.
void kernel(const unsigned *in, unsigned *out) {
  unsigned next[8];
  for (int i = 0; i < 8; i++)
    next[i] = in[i] & 7;
  unsigned a = next[in[8] & 7], b = next[a];
  next[b] = a;
  out[0] = next[next[next[0]]];
  out[1] = b;
}
