; Each index has known low bits that are not zero, by way of a sum, a narrow type or a phi.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [40 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 40, i1 false)
  %eights = and i32 %x, 24
  %odd = add nuw nsw i32 %eights, 3
  %other = add nuw nsw i32 %eights, 7
  %which = trunc i32 %y to i1
  br i1 %which, label %side, label %join
side:
  br label %join
join:
  %either = phi i32 [ %odd, %entry ], [ %other, %side ]
  %p = getelementptr inbounds i8, ptr %a, i32 %either
  store i16 -2, ptr %p, align 1
  %narrow = trunc i32 %eights to i8
  %back = add nsw i8 %narrow, -30
  %middle = getelementptr inbounds i8, ptr %a, i64 35
  %q = getelementptr inbounds i8, ptr %middle, i8 %back
  store i32 %z, ptr %q, align 1
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 40, i1 false)
  ret void
}
