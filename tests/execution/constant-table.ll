; An array is filled with constants and then only read.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [3 x i32], align 4
  store i32 305419896, ptr %a, align 4
  %rest = getelementptr inbounds i8, ptr %a, i64 4
  store <2 x i32> <i32 -5, i32 77777>, ptr %rest, align 4
  %i = urem i32 %x, 11
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  %v = load i16, ptr %p, align 1
  store i16 %v, ptr addrspace(1) %out, align 4
  ret void
}
