; Each trip reads from global memory what the trip before wrote there, so no load may start early.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [80 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 80, i1 false)
  %slot = getelementptr inbounds i8, ptr addrspace(1) %out, i64 128
  %short = and i32 %x, 31
  store volatile i32 %short, ptr addrspace(1) %slot, align 4
  %last = load volatile i32, ptr addrspace(1) %slot, align 4
  %one = and i32 %y, 1
  %ahead = getelementptr inbounds i8, ptr addrspace(1) %out, i32 %one
  call void @llvm.memset.p1.i64(ptr addrspace(1) %out, i8 3, i64 40, i1 false)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i8, ptr addrspace(1) %out, i32 %i
  %byte = load i8, ptr addrspace(1) %from, align 1
  %low = and i8 %byte, 63
  %place = getelementptr inbounds i8, ptr %a, i8 %low
  %found = load i8, ptr %place, align 1
  %to = getelementptr inbounds i8, ptr addrspace(1) %ahead, i32 %i
  store i8 %found, ptr addrspace(1) %to, align 1
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %i, %last
  br i1 %more, label %loop, label %done
done:
  ret void
}
