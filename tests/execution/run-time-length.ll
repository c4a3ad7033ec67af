; A loop copies up to 39 bytes in, so it can do them in batches, with any number left over. None beyond is touched.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [96 x i8], align 8
  call void @llvm.memset.p0.i64(ptr %a, i8 7, i64 96, i1 false)
  %slot = getelementptr inbounds i8, ptr addrspace(1) %out, i64 128
  %short = urem i32 %x, 40
  store volatile i32 %short, ptr addrspace(1) %slot, align 4
  %length = load volatile i32, ptr addrspace(1) %slot, align 4
  %empty = icmp eq i32 %length, 0
  br i1 %empty, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %apart = mul nuw nsw i32 %i, 3
  %from = getelementptr inbounds i8, ptr addrspace(1) %in, i32 %apart
  %to = getelementptr inbounds i8, ptr %a, i32 %i
  %byte = load i8, ptr addrspace(1) %from, align 1
  store i8 %byte, ptr %to, align 1
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %length
  br i1 %more, label %loop, label %done
done:
  %end = getelementptr inbounds i8, ptr %a, i32 %length
  store i8 -128, ptr %end, align 1
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 96, i1 false)
  ret void
}
