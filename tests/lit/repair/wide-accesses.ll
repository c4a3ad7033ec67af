; The pieces of an access cover exactly its bytes, and keep its alignment and volatility.
; RUN: %opt -S -passes=scratch-i128 < %s | FileCheck %s --implicit-check-not='{{i(96|128)}}'
target triple = "spirv64-unknown-unknown"

; CHECK: load volatile i64, ptr addrspace(1) %in, align 16
; CHECK: load volatile i32, ptr addrspace(1) %{{.*}}, align 8
; CHECK: store i64 %{{.*}}, ptr addrspace(1) %out, align 2
; CHECK: store i32 %{{.*}}, align 2
; CHECK-NEXT: ret void
define spir_kernel void @copy(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %v = load volatile i96, ptr addrspace(1) %in, align 16
  store i96 %v, ptr addrspace(1) %out, align 2
  ret void
}
