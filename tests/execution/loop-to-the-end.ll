; Only the array's size bounds the loop. Its last trip has an effect, and then leaves before the access.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [3 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 12, i1 false)
  %slot = getelementptr inbounds i8, ptr addrspace(1) %out, i64 128
  %short = and i32 %x, 3
  store volatile i32 %short, ptr addrspace(1) %slot, align 4
  %length = load volatile i32, ptr addrspace(1) %slot, align 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %step ]
  %sum = phi i32 [ %y, %entry ], [ %total, %step ]
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %to, align 4
  %more = icmp ne i32 %i, %length
  br i1 %more, label %step, label %done
step:
  %from = getelementptr inbounds i32, ptr %a, i32 %i
  %word = load i32, ptr %from, align 4
  %total = add i32 %sum, %word
  %next = add nuw nsw i32 %i, 1
  br label %loop
done:
  ret void
}
