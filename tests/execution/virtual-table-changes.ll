; A method changes its object's virtual table, so the callees that the kernel's own stores show are not all.
; The objects have no home then, since the call may ask where they are.
; NOT-ON: spirv64
; HOMES: two-stay

@adding = internal addrspace(1) constant [1 x ptr addrspace(4)] [ ptr addrspace(4) @add]
@mixing = internal addrspace(1) constant [1 x ptr addrspace(4)] [ ptr addrspace(4) @mix]
@flipping = internal addrspace(1) constant [1 x ptr addrspace(4)] [ ptr addrspace(4) @flip]

define internal void @add(ptr %self, i32 %by) {
  %field = getelementptr inbounds i8, ptr %self, i32 8
  %old = load i32, ptr %field, align 8
  %new = add i32 %old, %by
  store i32 %new, ptr %field, align 8
  store ptr addrspace(1) @flipping, ptr %self, align 8
  ret void
}

define internal void @mix(ptr %self, i32 %by) {
  %field = getelementptr inbounds i8, ptr %self, i32 8
  %old = load i32, ptr %field, align 8
  %new = mul i32 %old, %by
  store i32 %new, ptr %field, align 8
  ret void
}

define internal void @flip(ptr %self, i32 %by) {
  %field = getelementptr inbounds i8, ptr %self, i32 8
  store i32 -1, ptr %field, align 8
  ret void
}

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [2 x i64], align 8
  %b = alloca [2 x i64], align 8
  %a.field = getelementptr inbounds i8, ptr %a, i32 8
  %b.field = getelementptr inbounds i8, ptr %b, i32 8
  store ptr addrspace(1) @adding, ptr %a, align 8
  store ptr addrspace(1) @mixing, ptr %b, align 8
  store i32 %y, ptr %a.field, align 8
  store i32 %z, ptr %b.field, align 8
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %bits = lshr i32 %x, %trip
  %first = trunc i32 %bits to i1
  %self = select i1 %first, ptr %a, ptr %b
  %table = load ptr addrspace(1), ptr %self, align 8
  %method = load ptr addrspace(4), ptr addrspace(1) %table, align 8
  call void %method(ptr %self, i32 %bits)
  %next = add i32 %trip, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  %a.value = load i32, ptr %a.field, align 8
  %b.value = load i32, ptr %b.field, align 8
  %both = xor i32 %a.value, %b.value
  store i32 %both, ptr addrspace(1) %out, align 4
  ret void
}
