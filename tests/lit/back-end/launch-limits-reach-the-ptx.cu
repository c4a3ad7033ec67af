// A bound or a register cap that the back end ignored would let a launch overrun shared memory, or be refused.
// Each LLVM has its own place for them, and the oldest caches what it has read there.
// RUN: env SCRATCH_OPTIONS='home=shared;max-block-size=64' %cuda %s > %t.ll
// RUN: env SCRATCH_OPTIONS='home=shared;max-block-size=64' %clang -O3 -S -o - -fpass-plugin=%plugin -nogpuinc \
// RUN:   -nogpulib --offload-device-only --offload-arch=sm_90 %s | FileCheck %s --check-prefix=BOUND
// RUN: llc < %t.ll | FileCheck %s --check-prefix=BOUND
// RUN: env SCRATCH_OPTIONS='home=registers' %cuda %s | llc | FileCheck %s --check-prefix=CAP

// BOUND: .entry bounded
// BOUND: .maxntid 64
// BOUND: .entry unbounded
// BOUND: .maxntid 64
// CAP: .entry bounded
// CAP: .maxntid 512
// CAP: .entry unbounded
// CAP: .maxnreg 64

struct Text {
  const unsigned *words;
  int count;
};

static __attribute__((device, always_inline)) unsigned commonest(const Text &text) {
  unsigned counts[24] = {}, thread = __nvvm_read_ptx_sreg_tid_x();
  for (int i = 0; i < text.count; i++)
    counts[text.words[i * 1024 + thread] % 24]++;
  return counts[text.words[thread] % 24];
}

extern "C" __attribute__((global, launch_bounds(512))) void bounded(const Text text __attribute__((grid_constant)),
                                                                    unsigned *out) {
  *out = commonest(text);
}

extern "C" __attribute__((global)) void unbounded(Text text, unsigned *out) { *out = commonest(text); }
