; Packing three or 33 comparisons into an integer, which back ends do through a stack slot.
; NOT-ON: spirv64

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %few = load <3 x i32>, ptr addrspace(1) %in, align 4
  %many = load <33 x i32>, ptr addrspace(1) %in, align 4
  %few.negative = icmp slt <3 x i32> %few, zeroinitializer
  %many.negative = icmp slt <33 x i32> %many, zeroinitializer
  %few.bits = bitcast <3 x i1> %few.negative to i3
  %many.bits = bitcast <33 x i1> %many.negative to i33
  %few.wide = zext i3 %few.bits to i64
  %many.wide = zext i33 %many.bits to i64
  store i64 %few.wide, ptr addrspace(1) %out, align 4
  %out.8 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 8
  store i64 %many.wide, ptr addrspace(1) %out.8, align 4
  ret void
}
