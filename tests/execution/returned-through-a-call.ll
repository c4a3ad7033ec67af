; A function that is not inlined fills its caller's result, and another returns a pointer into it.

define internal void @make(ptr sret([4 x i32]) %result, ptr addrspace(1) %from) noinline {
  call void @llvm.memcpy.p0.p1.i64(ptr %result, ptr addrspace(1) %from, i64 16, i1 false)
  ret void
}

define internal ptr @place(ptr %words, i32 %n) noinline {
  %i = and i32 %n, 3
  %p = getelementptr inbounds i32, ptr %words, i32 %i
  ret ptr %p
}

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  call void @make(ptr sret([4 x i32]) %a, ptr addrspace(1) %in)
  %p = call ptr @place(ptr %a, i32 %x)
  store i32 %y, ptr %p, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  ret void
}
