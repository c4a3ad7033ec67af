; Each level of a recursion has an object of its own, so one slot of shared memory a thread will not do.
; HOMES: never-shared
; NOT-ON: spirv64

define internal i32 @descend(ptr addrspace(1) %from, i32 %n, i32 %depth) noinline {
entry:
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %from, i64 16, i1 false)
  %last = icmp eq i32 %depth, 0
  br i1 %last, label %leave, label %deeper
deeper:
  %further = getelementptr inbounds i8, ptr addrspace(1) %from, i64 16
  %less = sub i32 %depth, 1
  %inner = call i32 @descend(ptr addrspace(1) %further, i32 %n, i32 %less)
  br label %leave
leave:
  %key = phi i32 [ %n, %entry ], [ %inner, %deeper ]
  %i = and i32 %key, 3
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %v = call i32 @descend(ptr addrspace(1) %in, i32 %x, i32 2)
  store i32 %v, ptr addrspace(1) %out, align 4
  ret void
}
