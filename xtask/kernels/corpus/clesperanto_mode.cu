// Inputs: a label image, which the kernel takes as floats.
#include "prelude.h"

KERNEL setup(float *, float *labels, int, int) { labels[global_index()] = thread_random().below(256); }
