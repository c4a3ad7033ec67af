; A loop with two entries, whose blocks read the object before they write it or any block before them has.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [8 x i16], align 2
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  %first = trunc i32 %x to i1
  br i1 %first, label %reads, label %writes
reads:
  %n = phi i32 [ 0, %entry ], [ %done, %writes ]
  %bits = lshr i32 %y, %n
  %i = and i32 %bits, 7
  %p = getelementptr inbounds i16, ptr %a, i32 %i
  %v = load i16, ptr %p, align 2
  br label %writes
writes:
  %m = phi i32 [ 1, %entry ], [ %n, %reads ]
  %w = phi i16 [ 5, %entry ], [ %v, %reads ]
  %other = lshr i32 %z, %m
  %j = and i32 %other, 7
  %q = getelementptr inbounds i16, ptr %a, i32 %j
  store i16 %w, ptr %q, align 2
  %done = add i32 %m, 1
  %more = icmp ult i32 %done, 5
  br i1 %more, label %reads, label %exit
exit:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  ret void
}
