; Two pointers trade objects on every trip; each phi reads the other.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  %b = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  call void @llvm.memcpy.p0.p1.i64(ptr %b, ptr addrspace(1) %out, i64 16, i1 false)
  %trips = and i32 %x, 7
  br label %loop
loop:
  %from = phi ptr [ %a, %entry ], [ %to, %loop ]
  %to = phi ptr [ %b, %entry ], [ %from, %loop ]
  %n = phi i32 [ 0, %entry ], [ %done, %loop ]
  %bits = lshr i32 %y, %n
  %i = and i32 %bits, 3
  %p = getelementptr inbounds i32, ptr %from, i32 %i
  %v = load i32, ptr %p, align 4
  %j = and i32 %v, 3
  %q = getelementptr inbounds i32, ptr %to, i32 %j
  %w = add i32 %v, %bits
  store i32 %w, ptr %q, align 4
  %done = add i32 %n, 1
  %more = icmp ult i32 %n, %trips
  br i1 %more, label %loop, label %exit
exit:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out.16, ptr %b, i64 16, i1 false)
  ret void
}
