; The plugin leaves a module with no private memory as it is.
; RUN: opt -S -passes='default<O3>' %s -o %t.stock
; RUN: %opt -S -passes='default<O3>' %s -o %t.plugin
; RUN: diff %t.stock %t.plugin
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @copy(ptr addrspace(1) %out, i32 %x) {
  store i32 %x, ptr addrspace(1) %out
  ret void
}
