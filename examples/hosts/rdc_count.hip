#include "kernel.h"

__device__ unsigned count(unsigned *counts, unsigned symbol) { return ++counts[symbol % 64]; }
