; Only constants are stored, at constant offsets, but what is read depends on the path and the moment.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [2 x i32], align 4
  store [2 x i32] [i32 1, i32 2], ptr %a, align 4
  %i = and i32 %x, 1
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  %before = load i32, ptr %p, align 4
  %change = trunc i32 %y to i1
  br i1 %change, label %overwrite, label %done
overwrite:
  store i32 3, ptr %a, align 4
  br label %done
done:
  %after = load i32, ptr %p, align 4
  store i32 %before, ptr addrspace(1) %out, align 4
  %out.4 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 4
  store i32 %after, ptr addrspace(1) %out.4, align 4
  ret void
}
