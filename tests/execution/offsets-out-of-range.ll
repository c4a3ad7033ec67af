; Constant offsets outside the object, on a path that never runs and on the way to a place inside.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  %square = mul i32 %x, %x
  %never = icmp eq i32 %square, 2
  br i1 %never, label %wild, label %tame
wild:
  %beyond = getelementptr i32, ptr %a, i64 4
  %before = getelementptr i32, ptr %a, i64 -1000
  %junk = load i32, ptr %before, align 4
  store i32 %junk, ptr %beyond, align 4
  br label %tame
tame:
  %away = getelementptr i32, ptr %a, i64 100
  %i = and i32 %y, 3
  %back = sub i32 %i, 100
  %p = getelementptr i32, ptr %away, i32 %back
  store i32 %z, ptr %p, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  ret void
}
