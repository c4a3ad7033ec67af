// A function that is no kernel may keep 32 words in the VGPR address space.
// DEFINE: %{compile} = env SCRATCH_OPTIONS='home=registers;target=%S/Inputs/vgpr.toml' %hip -fno-verify-intermediate-code %s
// RUN: %{compile} -DBINS=40 | not grep 'addrspace(13)'
// RUN: %{compile} -DBINS=24 | grep 'alloca.*addrspace(13)'
#include "../promises/Inputs/gpu.h"
#ifndef BINS
#define BINS 24
#endif

DEVICE __attribute__((used)) unsigned function(const unsigned char *text) {
  unsigned char counts[4 * BINS] = {};
  for (unsigned i = 0; i < 256; i++)
    counts[text[i] % sizeof counts]++;
  return counts[text[0] % sizeof counts];
}
