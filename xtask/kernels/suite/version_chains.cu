// Storage: reads records by following their version chains to a snapshot, then replays the few patches on the way.
#include "prelude.h"

constexpr int MaxPatches = 128;
enum Kind : u32 { Snapshot, Patch, Unchanged };
struct alignas(16) Version {
  u32 older, kind, mask, bits;
};

KERNEL __launch_bounds__(256)
    version_chains(const Version *versions, const u32 *newest, u32 *records, int version_count, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u32 masks[MaxPatches], bits[MaxPatches];
  int patches = 0;
  Version version = versions[newest[i] % version_count];
  while (version.kind != Snapshot) {
    if (version.kind == Patch && patches < MaxPatches) {
      masks[patches] = version.mask;
      bits[patches++] = version.bits;
    }
    version = versions[version.older];
  }
  u32 record = version.bits;
  while (patches-- > 0)
    record = (record & ~masks[patches]) | (bits[patches] & masks[patches]);
  records[i] = record;
}

#ifdef SETUP
// The log has 32 epochs. Each version points into the epoch before its own, and the first holds the snapshots.
KERNEL setup(Version *versions, const u32 *, u32 *, int version_count, int count) {
  Random random = thread_random();
  int per_epoch = version_count / 32;
  for (int at = global_index(); at < version_count; at += count) {
    int epoch = at / per_epoch;
    versions[at].older = epoch == 0 ? 0 : (epoch - 1) * per_epoch + random.below(per_epoch);
    versions[at].kind = epoch == 0 ? Snapshot : random.below(32) == 0 ? Patch : Unchanged;
  }
}
#endif
