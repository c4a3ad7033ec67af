; Volatile accesses stay volatile, even those as wide as the object.
; HOMES: never-registers

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca i64, align 8
  %all = load i64, ptr addrspace(1) %in, align 8
  store volatile i64 %all, ptr %a, align 8
  %i = and i32 %x, 1
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  store i32 %y, ptr %p, align 4
  %v = load volatile i64, ptr %a, align 8
  store i64 %v, ptr addrspace(1) %out, align 4
  ret void
}
