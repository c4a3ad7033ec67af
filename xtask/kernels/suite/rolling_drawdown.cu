// Finance: each price's fall from its peak over a moving window, with a monotonic queue in a ring buffer.
#include "prelude.h"

constexpr int MaxWindow = 32;

KERNEL __launch_bounds__(256) rolling_drawdown(const float *prices, float *drawdowns, int window, int days, int count) {
  int i = global_index();
  if (i >= count)
    return;
  float peaks[MaxWindow];
  u16 peak_days[MaxWindow];
  u32 head = 0, tail = 0;
  for (int day = 0; day < days; day++) {
    float price = prices[day * count + i];
    if (head != tail && peak_days[head % MaxWindow] + window <= day)
      head++;
    while (head != tail && peaks[(tail - 1) % MaxWindow] <= price)
      tail--;
    peaks[tail % MaxWindow] = price;
    peak_days[tail % MaxWindow] = day;
    tail++;
    drawdowns[day * count + i] = 1 - price / peaks[head % MaxWindow];
  }
}

#ifdef SETUP
KERNEL setup(float *prices, float *, int, int days, int count) {
  Random random = thread_random();
  float price = 100;
  for (int day = 0; day < days; day++) {
    price *= 0.98f + 0.04f * random.unit();
    prices[day * count + global_index()] = price;
  }
}
#endif
