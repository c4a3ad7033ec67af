// RUN: env SCRATCH_OPTIONS='deny;max-block-size=128' %nvptx %s -o /dev/null
// RUN: env SCRATCH_OPTIONS='deny;max-block-size=128' not %nvptx -g -Xclang -debug-info-kind=limited -DSIZE=20000 %s -o /dev/null 2>&1 | FileCheck %s
// CHECK: histogram.h:22:{{.*}} error: {{.*}}`bins` (80000 B) is in scratch: it takes more than
#include "Inputs/histogram.h"
