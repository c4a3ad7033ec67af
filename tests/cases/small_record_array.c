// Three records holding a nested array, read and written at run-time indices.
struct cell {
  unsigned lane[2];
  unsigned short tag;
  unsigned char hits;
};
void kernel(const unsigned *in, unsigned *out) {
  struct cell c[3];
  for (int i = 0; i < 3; i++) {
    c[i].lane[0] = in[3 * i];
    c[i].lane[1] = in[3 * i + 1];
    c[i].tag = (unsigned short)in[3 * i + 2];
    c[i].hits = 0;
  }
  for (int s = 0; s < 4; s++) {
    unsigned w = in[16 + s];
    struct cell *p = &c[(w & 255) % 3];
    p->lane[(w >> 8) & 1] += w;
    p->hits++;
    out[s] = c[(w >> 16) % 3].tag;
  }
  for (int i = 0; i < 3; i++)
    out[4 + i] = c[i].lane[0] ^ (c[i].lane[1] * 3) ^ c[i].hits;
}
