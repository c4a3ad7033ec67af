// Nuclear engineering: follows neutrons through a shield by Monte Carlo, banking the rare ones that fission frees.
#include "prelude.h"

constexpr int BankSize = 48, MaxFlights = 96;
struct Neutron {
  float depth, direction;
  u32 group;
};
// All are from 0 to 1, and are scaled where they are used.
struct alignas(16) CrossSections {
  float free_path, capture, fission, heating;
};

KERNEL __launch_bounds__(128)
    neutron_transport(const CrossSections *table, float2 *tallies, float thickness, u32 groups, int count) {
  int i = global_index();
  if (i >= count)
    return;
  Random random = thread_random();
  Neutron bank[BankSize];
  int banked = 0;
  Neutron neutron = {thickness / 2, 1, random.next() % groups};
  float heat = 0, escaped = 0;
  for (int flight = 0; flight < MaxFlights; flight++) {
    CrossSections sections = table[neutron.group];
    neutron.depth += neutron.direction * sections.free_path * 2 * random.unit();
    bool inside = neutron.depth >= 0 && neutron.depth <= thickness;
    float fate = random.unit();
    if (inside) {
      heat += sections.heating;
      if (1 - fate < 0.004f * sections.fission && banked < BankSize)
        bank[banked++] = {neutron.depth, 2 * random.unit() - 1, random.next() % groups};
    } else {
      escaped++;
    }
    if (inside && fate >= 0.04f * sections.capture) {
      neutron.direction = 2 * random.unit() - 1;
      neutron.group = random.next() % groups;
    } else if (banked > 0) {
      neutron = bank[--banked];
    } else {
      break;
    }
  }
  tallies[i] = {heat, escaped};
}
