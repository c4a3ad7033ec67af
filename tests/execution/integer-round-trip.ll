; An address becomes an integer, moves, and becomes an address again; two are subtracted.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [16 x i8], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 16, i1 false)
  %generic = addrspacecast ptr %a to ptr addrspace(4)
  %start = ptrtoint ptr addrspace(4) %generic to i64
  %i = urem i32 %x, 13
  %offset = zext i32 %i to i64
  %sum = add i64 %start, %offset
  %p = inttoptr i64 %sum to ptr addrspace(4)
  %again = ptrtoint ptr addrspace(4) %p to i64
  %distance = sub i64 %again, %start
  %v = trunc i64 %distance to i32
  store i32 %v, ptr addrspace(4) %p, align 1
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 16, i1 false)
  ret void
}
