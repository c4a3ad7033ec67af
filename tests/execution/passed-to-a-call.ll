; Two objects go in turn to a function that is not inlined, which writes through its pointer.

define internal void @bump(ptr %words, i32 %n) noinline {
  %i = and i32 %n, 3
  %p = getelementptr inbounds i32, ptr %words, i32 %i
  %old = load i32, ptr %p, align 4
  %new = add i32 %old, %n
  store i32 %new, ptr %p, align 4
  ret void
}

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  %b = alloca [6 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  call void @llvm.memcpy.p0.p1.i64(ptr %b, ptr addrspace(1) %out, i64 24, i1 false)
  %inner = getelementptr inbounds i8, ptr %b, i64 8
  call void @bump(ptr %a, i32 %x)
  call void @bump(ptr %inner, i32 %y)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out.16, ptr %b, i64 24, i1 false)
  ret void
}
