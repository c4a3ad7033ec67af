; Pointers are kept in an array, and one that is loaded back is followed.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [3 x ptr addrspace(1)], align 8
  %second = getelementptr inbounds i8, ptr addrspace(1) %in, i64 40
  %third = getelementptr inbounds i8, ptr addrspace(1) %in, i64 80
  store ptr addrspace(1) %in, ptr %a, align 8
  %a1 = getelementptr inbounds i8, ptr %a, i64 8
  store ptr addrspace(1) %second, ptr %a1, align 8
  %a2 = getelementptr inbounds i8, ptr %a, i64 16
  store ptr addrspace(1) %third, ptr %a2, align 8
  %i = urem i32 %x, 3
  %p = getelementptr inbounds ptr addrspace(1), ptr %a, i32 %i
  %chosen = load ptr addrspace(1), ptr %p, align 8
  %v = load i32, ptr addrspace(1) %chosen, align 4
  store i32 %v, ptr addrspace(1) %out, align 4
  ret void
}
