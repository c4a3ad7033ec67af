// RUN: env SCRATCH_OPTIONS=max-block-size=128 %nvptx -g -Xclang -debug-info-kind=limited -Rpass=scratch -Rpass-analysis=scratch %s -o /dev/null 2>&1 | FileCheck %s
// CHECK: histogram.h:22:{{.*}} `bins` (128 B) has the home shared: {{.*}} expected to be faster
// CHECK: free of scratch: true

// RUN: env SCRATCH_OPTIONS=max-block-size=128 %nvptx -g -Xclang -debug-info-kind=limited -DSIZE=20000 -Rpass-missed=scratch %s -o /dev/null \
// RUN:   -foptimization-record-file=%t.yaml 2>&1 | FileCheck %s --check-prefix=MISSED
// RUN: FileCheck %s --check-prefix=RECORD < %t.yaml
// MISSED: `bins` (80000 B) stays in memory: it takes more than 65536 B
// RECORD: Name: LeftInMemory
// RECORD: Object: bins
// RECORD: Reason: it takes more than
#include "Inputs/histogram.h"
