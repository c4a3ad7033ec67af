// Intrusion detection: runs an automaton over each packet and lists the distinct rules that it trips.
#include "prelude.h"

constexpr int States = 1024, Classes = 64, Accepting = 8, MaxMatches = 64;

KERNEL __launch_bounds__(128)
    pattern_scan(const u16 *transitions, const u8 *packets, u32 *verdicts, int packet_length, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u32 matches[MaxMatches];
  int found = 0, state = Accepting;
  for (int at = 0; at < packet_length; at++) {
    state = transitions[state * Classes + packets[at * count + i] % Classes];
    if (state < Accepting && found < MaxMatches)
      matches[found++] = at << 8 | state;
  }
  u32 rules = 0, score = 0;
  while (found > 0) {
    u32 match = matches[--found], rule = 1 << (match & 255);
    if (!(rules & rule))
      score += match >> 8;
    rules |= rule;
  }
  verdicts[i] = score << 8 | rules;
}

#ifdef SETUP
KERNEL setup(u16 *transitions, const u8 *, u32 *, int, int) {
  if (global_index() < States * Classes)
    transitions[global_index()] %= States;
}
#endif
