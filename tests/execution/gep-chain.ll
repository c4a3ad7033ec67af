; Offsets add up through structs, nested arrays and several instructions.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [2 x { i16, [3 x { i8, i32 }] }], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 56, i1 false)
  %i = and i32 %x, 1
  %j = urem i32 %y, 3
  %k = and i32 %z, 3
  %cells = getelementptr inbounds [2 x { i16, [3 x { i8, i32 }] }], ptr %a, i32 0, i32 %i, i32 1
  %field = getelementptr inbounds { i8, i32 }, ptr %cells, i32 %j, i32 1
  %byte = getelementptr inbounds i8, ptr %field, i32 %k
  store i8 77, ptr %byte, align 1
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 56, i1 false)
  ret void
}
