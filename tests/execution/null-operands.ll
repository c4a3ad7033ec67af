; Null in a select and in a phi stays apart from every place in the object, its first byte included.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  %i = and i32 %x, 1
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  %first = trunc i32 %y to i1
  %maybe = select i1 %first, ptr %p, ptr null
  %second = trunc i32 %z to i1
  br i1 %second, label %forget, label %join
forget:
  br label %join
join:
  %q = phi ptr [ null, %forget ], [ %maybe, %entry ]
  %present = icmp ne ptr %q, null
  br i1 %present, label %write, label %done
write:
  store i32 %x, ptr %q, align 4
  br label %done
done:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  ret void
}
