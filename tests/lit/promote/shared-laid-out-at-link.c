// A full link gives shared variables their addresses before placement runs. Ours go after each kernel's own.
// RUN: %clang -O3 -flto -c -nogpulib --target=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o %t.bc
// RUN: env SCRATCH_OPTIONS='home=shared;max-block-size=64;shared-budget=32768' %opt -S -passes='lto<O3>' %t.bc -o %t.ll
// RUN: FileCheck %s --check-prefix=IR < %t.ll
// RUN: llc < %t.ll | FileCheck %s
// RUN: llc -global-isel < %t.ll | FileCheck %s

// IR: @scratch_shared = {{.*}} !absolute_symbol [[FIRST:![0-9]+]]
// IR: @scratch_shared.{{.*}} !absolute_symbol [[AFTER_TILE:![0-9]+]]
// IR-NOT: @scratch_shared{{.*}} =
// IR-DAG: [[FIRST]] = !{i32 0, i32 1}
// IR-DAG: [[AFTER_TILE]] = !{i32 64, i32 65}

// CHECK: .amdhsa_kernel alone
// CHECK-NEXT: .amdhsa_group_segment_fixed_size 16384
// CHECK-NEXT: .amdhsa_private_segment_fixed_size 0
// CHECK: .amdhsa_kernel beside_static
// CHECK-NEXT: .amdhsa_group_segment_fixed_size 16448
// CHECK-NEXT: .amdhsa_private_segment_fixed_size 0
// CHECK: .amdhsa_kernel beside_dynamic
// CHECK-NEXT: .amdhsa_group_segment_fixed_size 0
#define SHARED __attribute__((address_space(3)))
static SHARED __attribute__((loader_uninitialized)) volatile unsigned char tile[61];
extern SHARED unsigned dynamic[0];

static inline __attribute__((always_inline)) unsigned histogram(const unsigned *in, int count) {
  unsigned bins[64] = {0};
  for (int i = 0; i < count; i++)
    bins[in[i * 64 + __builtin_amdgcn_workitem_id_x()] % 64] += i;
  return bins[count % 64];
}

__attribute__((noinline)) static unsigned read_dynamic(int index) { return dynamic[index]; }

__attribute__((device_kernel)) void alone(unsigned *data, int count) { *data = histogram(data, count); }

__attribute__((device_kernel)) void beside_static(unsigned *data, int count) {
  tile[count] = 1;
  *data = histogram(data, count);
}

__attribute__((device_kernel)) void beside_dynamic(unsigned *data, int count) {
  *data = histogram(data, count) + read_dynamic(count);
}
