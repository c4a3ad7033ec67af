// Two-word vector accesses into a word array at a run-time word index, even or odd.
typedef unsigned pair __attribute__((vector_size(8)));
void kernel(const unsigned *in, unsigned *out) {
  unsigned a[6];
  for (int i = 0; i < 6; i++)
    a[i] = in[i];
  pair v = {in[6], in[7]}, r;
  __builtin_memcpy(a + in[8] % 5, &v, 8);
  __builtin_memcpy(&r, a + in[9] % 5, 8);
  out[0] = r[0];
  out[1] = r[1];
}
