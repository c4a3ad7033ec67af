; A pointer into one of two objects, or null, with only what the VGPR address space takes.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 16
  %b = alloca [4 x i32], align 16
  %words = load <4 x i32>, ptr addrspace(1) %in, align 16
  store <4 x i32> %words, ptr %a, align 16
  store <4 x i32> splat (i32 9), ptr %b, align 16
  %first = trunc i32 %x to i1
  %chosen = select i1 %first, ptr %a, ptr %b
  %second = trunc i32 %y to i1
  %maybe = select i1 %second, ptr %chosen, ptr null
  %absent = icmp eq ptr %maybe, null
  br i1 %absent, label %done, label %write
write:
  %i = and i32 %z, 3
  %p = getelementptr inbounds i32, ptr %maybe, i32 %i
  store i32 %x, ptr %p, align 4
  br label %done
done:
  %v = load <4 x i32>, ptr %a, align 16
  %w = load <4 x i32>, ptr %b, align 16
  store <4 x i32> %v, ptr addrspace(1) %out, align 4
  %out.16 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 16
  store <4 x i32> %w, ptr addrspace(1) %out.16, align 4
  ret void
}
