// Combinatorial search: counts the ways to finish each partly filled N-queens board, by backtracking.
#include "prelude.h"

struct Board {
  u32 columns, rising, falling;
};

KERNEL __launch_bounds__(128) n_queens(const Board *boards, u32 *solutions, int size, int count) {
  int i = global_index();
  if (i >= count)
    return;
  u32 full = (1u << size) - 1, found = 0;
  u32 columns[12], rising[12], falling[12], untried[12];
  columns[0] = boards[i].columns;
  rising[0] = boards[i].rising;
  falling[0] = boards[i].falling;
  untried[0] = full & ~(columns[0] | rising[0] | falling[0]);
  for (int row = 0; row >= 0;) {
    u32 choices = untried[row];
    if (choices == 0) {
      row--;
      continue;
    }
    u32 queen = choices & -choices;
    untried[row] = choices ^ queen;
    u32 taken = columns[row] | queen;
    if (taken == full) {
      found++;
      continue;
    }
    u32 up = (rising[row] | queen) << 1, down = (falling[row] | queen) >> 1;
    row++;
    columns[row] = taken;
    rising[row] = up;
    falling[row] = down;
    untried[row] = full & ~(taken | up | down);
  }
  solutions[i] = found;
}

#ifdef SETUP
KERNEL setup(Board *boards, u32 *, int size, int) {
  Random random = thread_random();
  Board board = {};
  for (int placed = 0; placed < 5;) {
    u32 queen = 1u << random.below(size);
    if (queen & (board.columns | board.rising | board.falling))
      board = {}, placed = 0;
    else
      board = {board.columns | queen, (board.rising | queen) << 1, (board.falling | queen) >> 1}, placed++;
  }
  boards[global_index()] = board;
}
#endif
