; An array of one to eight words is made anew in each trip of a loop.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %seed = add i32 %x, %trip
  %last = and i32 %seed, 7
  %n = add nuw nsw i32 %last, 1
  %a = alloca i32, i32 %n, align 4
  %bytes = shl i32 %n, 2
  call void @llvm.memcpy.p0.p1.i32(ptr align 4 %a, ptr addrspace(1) align 4 %in, i32 %bytes, i1 false)
  %i = urem i32 %y, %n
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 %z, ptr %p, align 4
  %q = getelementptr inbounds i32, ptr %a, i32 %last
  %v = load i32, ptr %q, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %trip
  store i32 %v, ptr addrspace(1) %to, align 4
  %next = add i32 %trip, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}
