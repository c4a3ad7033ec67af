; An i1 takes a byte and an i24 four, while a vector of i1 is packed.
; NOT-ON: spirv64

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %flags = alloca [6 x i1], align 1
  %triples = alloca [5 x i24], align 4
  %packed = alloca [3 x <16 x i1>], align 2
  store [6 x i1] [i1 1, i1 0, i1 0, i1 1, i1 1, i1 0], ptr %flags, align 1
  store [5 x i24] [i24 1, i24 -2, i24 70000, i24 4, i24 5], ptr %triples, align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %packed, ptr addrspace(1) %in, i64 6, i1 false)
  %i = urem i32 %x, 5
  %j = urem i32 %y, 5
  %k = urem i32 %z, 3
  %bit = trunc i32 %z to i1
  %triple = trunc i32 %z to i24
  %flag.to = getelementptr inbounds i1, ptr %flags, i32 %i
  store i1 %bit, ptr %flag.to, align 1
  %triple.to = getelementptr inbounds i24, ptr %triples, i32 %i
  store i24 %triple, ptr %triple.to, align 4
  %flag.from = getelementptr inbounds i1, ptr %flags, i32 %j
  %f = load i1, ptr %flag.from, align 1
  %triple.from = getelementptr inbounds i24, ptr %triples, i32 %j
  %t = load i24, ptr %triple.from, align 4
  %mask.from = getelementptr inbounds <16 x i1>, ptr %packed, i32 %k
  %mask = load <16 x i1>, ptr %mask.from, align 2
  %m = bitcast <16 x i1> %mask to i16
  %f.word = zext i1 %f to i32
  store i32 %f.word, ptr addrspace(1) %out, align 4
  %out.4 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 4
  store i24 %t, ptr addrspace(1) %out.4, align 4
  %out.8 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 8
  store i16 %m, ptr addrspace(1) %out.8, align 4
  ret void
}
