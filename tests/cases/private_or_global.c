// One pointer that refers to a private array or to the input buffer, chosen at run time.
void kernel(const unsigned *in, unsigned *out) {
  unsigned mine[4];
  for (int i = 0; i < 4; i++)
    mine[i] = in[i] * 7 + 1;
  const unsigned *p = in[4] & 1 ? mine : in + 32;
  out[0] = p[in[5] & 3];
  out[1] = p == mine;
}
