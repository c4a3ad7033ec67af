// Two small double arrays; a run-time flag picks which one a run-time-length loop reads.
static inline void fill(double *w, unsigned seed) {
  double x = (double)(seed & 15);
  w[0] = x;
  w[1] = x + 1;
  w[2] = x * x;
  w[3] = 20 - x;
}
void kernel(const unsigned *in, unsigned *out) {
  double edge[4], mid[4];
  fill(edge, in[0]);
  fill(mid, in[1]);
  for (int f = 0; f < 3; f++) {
    const double *w = (in[2] >> f) & 1 ? edge : mid;
    unsigned last = in[3 + f] & 3;
    double sum = 0;
    for (unsigned k = 0; k <= last; k++)
      sum += w[k] * (double)(in[8 + 4 * f + k] & 1023);
    out[f] = (unsigned)sum;
  }
}
