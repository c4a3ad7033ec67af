; A pointer steps down through an array until it meets a run-time limit.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [9 x i16], align 2
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 18, i1 false)
  %end = getelementptr inbounds i8, ptr %a, i64 18
  %i = and i32 %x, 7
  %limit = getelementptr inbounds i16, ptr %a, i32 %i
  br label %loop
loop:
  %p = phi ptr [ %end, %entry ], [ %next, %loop ]
  %sum = phi i16 [ 0, %entry ], [ %total, %loop ]
  %next = getelementptr inbounds i16, ptr %p, i64 -1
  %v = load i16, ptr %next, align 2
  %total = add i16 %sum, %v
  store i16 %total, ptr %next, align 2
  %more = icmp ugt ptr %next, %limit
  br i1 %more, label %loop, label %done
done:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 18, i1 false)
  ret void
}
