// Annotations overrule the cost model. One on a variable overrules one on its kernel.
// DEFINE: %{homes} = env SCRATCH_OPTIONS=max-block-size=128 %nvptx -I%root/cpp/include -Rpass=scratch -Rpass-missed=scratch %s -o /dev/null
// RUN: %{homes} -DON_ARRAY=SCRATCH_REGISTERS 2>&1 | grep 'home registers'
// RUN: %{homes} -DON_KERNEL=SCRATCH_REGISTERS 2>&1 | grep 'home registers'
// RUN: %{homes} -DON_KERNEL=SCRATCH_LEAVE 2>&1 | grep 'annotated to be left alone'
// RUN: %{homes} -DON_KERNEL=SCRATCH_LEAVE -DON_ARRAY=SCRATCH_SHARED 2>&1 | grep 'home shared'
#include <scratch.h>

#include "Inputs/histogram.h"
