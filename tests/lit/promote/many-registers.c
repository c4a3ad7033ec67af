// To eliminate scratch, ptxas must not spill the object again for the sake of occupancy.
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=128;shared-budget=0' %nvptx -DSIZE=64 %s | grep '"nvvm.minctasm"="1"'
// RUN: env SCRATCH_OPTIONS='policy=eliminate;max-block-size=128' %nvptx -DSIZE=64 %s | not grep minctasm
#include "Inputs/histogram.h"
