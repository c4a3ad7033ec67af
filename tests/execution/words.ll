; Whole words at run-time offsets.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [28 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 28, i1 false)
  %from = getelementptr inbounds i8, ptr addrspace(1) %in, i64 512
  %new = load float, ptr addrspace(1) %from, align 16
  %i = urem i32 %x, 7
  %p = getelementptr inbounds [4 x i8], ptr %a, i32 %i
  store float %new, ptr %p, align 4
  %j = urem i32 %y, 7
  %q = getelementptr inbounds [4 x i8], ptr %a, i32 %j
  %v = load float, ptr %q, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 28, i1 false)
  %out.128 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 128
  store float %v, ptr addrspace(1) %out.128, align 4
  ret void
}
