// Parser: evaluates a column of arithmetic formulas from their text, with an operator and a value stack.
#include "prelude.h"

constexpr int MaxDepth = 16;

__device__ inline int precedence(char op) { return op == '*' ? 2 : op == '+' || op == '-' ? 1 : 0; }

KERNEL __launch_bounds__(256) formula_parser(const char *text, u32 *results, int max_length, int count) {
  int i = global_index();
  if (i >= count)
    return;
  char operators[MaxDepth];
  u32 values[MaxDepth], number = 0;
  int pending = 0, stacked = 0;
  for (int at = 0; at < max_length; at++) {
    char c = text[at * count + i];
    if (c >= '0' && c <= '9') {
      number = number * 10 + (c - '0');
      continue;
    }
    if (c == '(') {
      operators[pending++] = c;
      continue;
    }
    while (pending > 0 && precedence(operators[pending - 1]) >= max(precedence(c), 1)) {
      char op = operators[--pending];
      u32 left = values[--stacked];
      number = op == '*' ? left * number : op == '+' ? left + number : left - number;
    }
    if (c == 0)
      break;
    if (c == ')') {
      pending--;
    } else {
      operators[pending++] = c;
      values[stacked++] = number;
      number = 0;
    }
  }
  results[i] = number;
}

#ifdef SETUP
KERNEL setup(char *text, u32 *, int max_length, int count) {
  Random random = thread_random();
  int length = 0, open = 0;
  auto put = [&](char c) { text[length++ * count + global_index()] = c; };
  while (true) {
    for (; open < 4 && random.below(3) == 0; open++)
      put('(');
    for (int digits = 1 + random.below(2); digits > 0; digits--)
      put('1' + random.below(9));
    bool last = length > max_length - 24;
    for (; open > 0 && (last || random.below(3) == 0); open--)
      put(')');
    if (last)
      return;
    put("+-*"[random.below(3)]);
  }
}
#endif
