; Two objects live in turn on every trip, beside one that lives throughout.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %kept = alloca [4 x i32], align 4
  %early = alloca [4 x i32], align 4
  %late = alloca [6 x i16], align 2
  call void @llvm.memcpy.p0.p1.i64(ptr %kept, ptr addrspace(1) %in, i64 16, i1 false)
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %done, %loop ]
  %bits = lshr i32 %x, %n
  %i = and i32 %bits, 3
  call void @llvm.lifetime.start.p0(i64 -1, ptr %early)
  call void @llvm.memcpy.p0.p1.i64(ptr %early, ptr addrspace(1) %out, i64 16, i1 false)
  %p = getelementptr inbounds i32, ptr %early, i32 %i
  %v = load i32, ptr %p, align 4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %early)
  call void @llvm.lifetime.start.p0(i64 -1, ptr %late)
  call void @llvm.memcpy.p0.p1.i64(ptr %late, ptr addrspace(1) %in, i64 12, i1 false)
  %q = getelementptr inbounds i16, ptr %late, i32 %i
  %w = load i32, ptr %q, align 2
  call void @llvm.lifetime.end.p0(i64 -1, ptr %late)
  %j = and i32 %w, 3
  %r = getelementptr inbounds i32, ptr %kept, i32 %j
  store i32 %v, ptr %r, align 4
  %done = add i32 %n, 1
  %more = icmp ult i32 %done, 3
  br i1 %more, label %loop, label %exit
exit:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %kept, i64 16, i1 false)
  ret void
}
