// Four floats are 16 bytes aligned to 4, in Function storage.
// RUN: %clang --target=spirv64 -O0 -fpass-plugin=%plugin -I %root/cpp/include -S -emit-llvm %s -o %t.ll
// RUN: FileCheck %s --implicit-check-not=scratch.alloca < %t.ll
// RUN: llc -O0 %t.ll -o - | FileCheck %s --check-prefix=SPIRV
#include <scratch.h>

// CHECK: alloca [16 x i8], align 4{{$}}
// SPIRV-DAG: [[BYTE:%[0-9]+]] = OpTypeInt 8 0
// SPIRV-DAG: [[COUNT:%[0-9]+]] = OpConstant {{%[0-9]+}} 16
// SPIRV-DAG: [[PAD:%[0-9]+]] = OpTypeArray [[BYTE]] [[COUNT]]
// SPIRV-DAG: [[POINTER:%[0-9]+]] = OpTypePointer Function [[PAD]]
// SPIRV: OpVariable [[POINTER]] Function
kernel void pick(global float *data, int i) {
  SCRATCH_PAD(float, pad, 4);
  pad[i] = data[0];
  data[1] = pad[2];
}
