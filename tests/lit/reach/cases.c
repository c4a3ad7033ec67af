// Shapes from public reports need no scratch under `eliminate`, even with no bound. The execution tests run them.
// RUN: env SCRATCH_OPTIONS=policy=eliminate,deny %nvptx -DCASE='"filter_by_pointer.c"' %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS=policy=eliminate,deny %amdgpu -DCASE='"filter_by_pointer.c"' %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS=policy=eliminate,deny %nvptx -DCASE='"row_pointer_table.c"' %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS=policy=eliminate,deny %amdgpu -DCASE='"row_pointer_table.c"' %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS=policy=eliminate,deny %nvptx -DCASE='"rows_of_two_arrays.c"' %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS=policy=eliminate,deny %amdgpu -DCASE='"rows_of_two_arrays.c"' %s | FileCheck %s
// RUN: env SCRATCH_OPTIONS=policy=eliminate,deny %nvptx -DCASE='"descriptor_assign.c"' %s | FileCheck %s
// RUN: %if llvm-22 %{ env SCRATCH_OPTIONS=policy=eliminate,deny %amdgpu -DCASE='"descriptor_assign.c"' %s | FileCheck %s %}
// CHECK-NOT: alloca
#ifdef CASE
#include "../../cases/wrap.h"
#endif
