; A loop of up to 20 trips over a ring of four words can be unrolled by four, with any number of trips left over.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  %slot = getelementptr inbounds i8, ptr addrspace(1) %out, i64 128
  %short = urem i32 %x, 20
  store volatile i32 %short, ptr addrspace(1) %slot, align 4
  %last = load volatile i32, ptr addrspace(1) %slot, align 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i32 %i, 1
  %here = and i32 %i, 3
  %ahead = and i32 %next, 3
  %from = getelementptr inbounds i32, ptr %a, i32 %ahead
  %old = load i32, ptr %from, align 4
  %new = mul i32 %old, %y
  %to = getelementptr inbounds i32, ptr %a, i32 %here
  store i32 %new, ptr %to, align 4
  %more = icmp ne i32 %i, %last
  br i1 %more, label %loop, label %done
done:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  ret void
}
