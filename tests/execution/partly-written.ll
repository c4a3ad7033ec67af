; One byte of a word is written and read; its unwritten neighbours must not make it poison.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [12 x i8], align 4
  %i = urem i32 %x, 12
  %p = getelementptr inbounds i8, ptr %a, i32 %i
  %byte = trunc i32 %y to i8
  store i8 %byte, ptr %p, align 1
  %j = urem i32 %z, 12
  %q = getelementptr inbounds i8, ptr %a, i32 %j
  store i8 7, ptr %q, align 1
  %v = load i8, ptr %p, align 1
  store i8 %v, ptr addrspace(1) %out, align 4
  ret void
}
