; The back end inserts into fewer shapes of vector without scratch than it extracts from.
; DEFINE: %{shape} =
; DEFINE: %{check} = sed 's/VECTOR/<%{shape}>/g' %s | sed -E 's/(<[0-9]+ x ([a-z0-9]+)>.*)LANE/\1\2/' \
; DEFINE:   | %opt -mcpu=gfx942 -passes='scratch<policy=eliminate;deny>' | llc -mcpu=gfx942 | FileCheck %s
; REDEFINE: %{shape} = 5 x i64
; RUN: %{check}
; REDEFINE: %{shape} = 6 x double
; RUN: %{check}
; REDEFINE: %{shape} = 16 x i16
; RUN: %{check}
; REDEFINE: %{shape} = 3 x half
; RUN: %{check}
; CHECK: ScratchSize: 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %i) "amdgpu-flat-work-group-size"="1,128" {
  %j = call i32 @llvm.amdgcn.workitem.id.x()
  %first = load VECTOR, ptr addrspace(1) %data
  %lane = extractelement VECTOR %first, i32 0
  %second = insertelement VECTOR %first, LANE %lane, i32 %i
  %third = insertelement VECTOR %second, LANE %lane, i32 %j
  store VECTOR %third, ptr addrspace(1) %data
  ret void
}
