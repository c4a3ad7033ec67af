; Pointers to shared memory have 32 bits on AMDGPU and 64 on NVPTX; global ones have 64 on both.
; NOT-ON: spirv64

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [32 x i8], align 8
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 32, i1 false)
  %wide = load <2 x ptr addrspace(1)>, ptr addrspace(1) %out, align 16
  %i = and i32 %x, 16
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  store <2 x ptr addrspace(1)> %wide, ptr %p, align 8
  %j = and i32 %y, 3
  %q = getelementptr inbounds ptr addrspace(3), ptr %a, i32 %j
  %narrow = load ptr addrspace(3), ptr %q, align 4
  %v = ptrtoint ptr addrspace(3) %narrow to i64
  store i64 %v, ptr addrspace(1) %out, align 4
  ret void
}
