// A constant table and a few words for registers, beside an array that is worth shared memory.
void kernel(const unsigned *in, unsigned *out) {
  unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19}, pair[2] = {0}, counts[24] = {0};
  primes[0] = in[0];
  for (unsigned s = 0, n = in[1] & 63; s < n; s++) {
    counts[in[64 + s] % 24] += primes[in[128 + s] & 7];
    pair[s & in[2] & 1] ^= counts[in[192 + s] % 24];
  }
  out[0] = counts[in[3] % 24] + pair[0];
  out[1] = pair[1];
}
