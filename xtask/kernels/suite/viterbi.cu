// Sequence labelling: the likeliest path through a sparse hidden Markov model, with 2 KiB of back pointers.
#include "prelude.h"

constexpr int MaxStates = 16, MaxSteps = 128, Sources = 4, Symbols = 4;
struct alignas(8) Transition {
  u32 from;
  float cost;
};

KERNEL __launch_bounds__(128) viterbi(const Transition *transitions, const float *emission_costs, const u8 *observed,
                                      u8 *paths, int states, int steps, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float cost[2][MaxStates];
  u8 back[MaxSteps][MaxStates];
  for (int state = 0; state < states; state++)
    cost[0][state] = 0;
  for (int step = 0; step < steps; step++) {
    const float *before = cost[step & 1];
    float *after = cost[~step & 1];
    int symbol = observed[step * count + i] % Symbols;
    for (int state = 0; state < states; state++) {
      float best = 1e30f;
      int best_source = 0;
      for (int s = 0; s < Sources; s++) {
        Transition transition = transitions[state * Sources + s];
        float candidate = before[transition.from] + transition.cost;
        if (candidate < best)
          best = candidate, best_source = transition.from;
      }
      after[state] = best + emission_costs[state * Symbols + symbol];
      back[step][state] = best_source;
    }
  }
  int state = 0;
  for (int other = 1; other < states; other++)
    if (cost[steps & 1][other] < cost[steps & 1][state])
      state = other;
  for (int step = steps - 1; step >= 0; step--) {
    paths[step * count + i] = state;
    state = back[step][state];
  }
}

#ifdef SETUP
KERNEL setup(Transition *transitions, const float *, const u8 *, u8 *, int states, int, int) {
  Random random = thread_random();
  if (global_index() < states * Sources)
    transitions[global_index()] = {u32(random.below(states)), random.unit()};
}
#endif
