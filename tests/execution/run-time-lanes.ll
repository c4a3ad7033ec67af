; Run-time lanes of vectors that no back end indexes in registers: narrow ones, and more than 32 words.
; NOT-ON: spirv64

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %bytes = load <6 x i8>, ptr addrspace(1) %in, align 8
  %words = load <40 x i32>, ptr addrspace(1) %in, align 8
  %i = urem i32 %x, 6
  %byte = extractelement <6 x i8> %bytes, i32 %i
  %j = urem i8 %byte, 40
  %changed = insertelement <40 x i32> %words, i32 %z, i8 %j
  %k = urem i32 %y, 40
  %v = extractelement <40 x i32> %changed, i32 %k
  store <40 x i32> %changed, ptr addrspace(1) %out, align 4
  %out.160 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 160
  store i32 %v, ptr addrspace(1) %out.160, align 4
  ret void
}
