// The commonest of 64 symbols in each work-item's 256 bytes.
__attribute__((reqd_work_group_size(64, 1, 1))) kernel void commonest(global const uchar *text, global uchar *out) {
  uint item = __builtin_amdgcn_workitem_id_x();
  uint counts[64] = {0};
  uint best = 0;
  for (uint i = 0; i < 256; i++) {
    uint symbol = text[256 * item + i] % 64;
    if (++counts[symbol] > counts[best])
      best = symbol;
  }
  out[item] = best;
}
