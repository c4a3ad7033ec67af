; No block of 128 threads has room for this, so on NVPTX its halves take turns at the shared memory.
; NOT-ON: gfx942 spirv64

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [160 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 640, i1 false)
  %i = urem i32 %x, 160
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 %y, ptr %p, align 4
  %early = trunc i32 %z to i1
  br i1 %early, label %leave, label %rest
leave:
  ret void
rest:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 640, i1 false)
  ret void
}
