// A four-field struct overlaid with an array and subscripted through a returned pointer.
typedef union {
  struct {
    unsigned x, y, z, w;
  } f;
  unsigned lane[4];
} quad;
static inline unsigned *lane(quad *q, unsigned i) { return &q->lane[i & 3]; }
void kernel(const unsigned *in, unsigned *out) {
  quad q = {{in[0], in[1], in[2], in[3]}};
  *lane(&q, in[4]) += in[5];
  out[0] = *lane(&q, in[6]);
  out[1] = q.f.x ^ q.f.w;
  out[2] = q.f.y + q.f.z;
}
