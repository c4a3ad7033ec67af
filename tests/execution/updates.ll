; Words are updated in place by each operation that shared memory can do by itself. The last update loads its word before
; a store that may be to the same one.

define void @test(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %x, i32 %y, i32 %z) {
entry:
  %a = alloca [16 x i32], align 4
  call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) %in, i64 64, i1 false)
  %s0 = lshr i32 %x, 0
  %i0 = and i32 %s0, 15
  %p0 = getelementptr inbounds i32, ptr %a, i32 %i0
  %o0 = load i32, ptr %p0, align 4
  %n0 = add i32 %o0, %y
  store i32 %n0, ptr %p0, align 4
  %s1 = lshr i32 %x, 2
  %i1 = and i32 %s1, 15
  %p1 = getelementptr inbounds i32, ptr %a, i32 %i1
  %o1 = load i32, ptr %p1, align 4
  %n1 = sub i32 %o1, %y
  store i32 %n1, ptr %p1, align 4
  %s2 = lshr i32 %x, 4
  %i2 = and i32 %s2, 15
  %p2 = getelementptr inbounds i32, ptr %a, i32 %i2
  %o2 = load i32, ptr %p2, align 4
  %n2 = sub i32 %y, %o2
  store i32 %n2, ptr %p2, align 4
  %s3 = lshr i32 %x, 6
  %i3 = and i32 %s3, 15
  %p3 = getelementptr inbounds i32, ptr %a, i32 %i3
  %o3 = load i32, ptr %p3, align 4
  %n3 = and i32 %y, %o3
  store i32 %n3, ptr %p3, align 4
  %s4 = lshr i32 %x, 8
  %i4 = and i32 %s4, 15
  %p4 = getelementptr inbounds i32, ptr %a, i32 %i4
  %o4 = load i32, ptr %p4, align 4
  %n4 = or i32 %o4, %z
  store i32 %n4, ptr %p4, align 4
  %s5 = lshr i32 %x, 10
  %i5 = and i32 %s5, 15
  %p5 = getelementptr inbounds i32, ptr %a, i32 %i5
  %o5 = load i32, ptr %p5, align 4
  %n5 = xor i32 %o5, %z
  store i32 %n5, ptr %p5, align 4
  %s6 = lshr i32 %x, 12
  %i6 = and i32 %s6, 15
  %p6 = getelementptr inbounds i32, ptr %a, i32 %i6
  %o6 = load i32, ptr %p6, align 4
  %n6 = call i32 @llvm.smin.i32(i32 %o6, i32 %z)
  store i32 %n6, ptr %p6, align 4
  %s7 = lshr i32 %x, 14
  %i7 = and i32 %s7, 15
  %p7 = getelementptr inbounds i32, ptr %a, i32 %i7
  %o7 = load i32, ptr %p7, align 4
  %n7 = call i32 @llvm.smax.i32(i32 %o7, i32 %z)
  store i32 %n7, ptr %p7, align 4
  %s8 = lshr i32 %x, 16
  %i8 = and i32 %s8, 15
  %p8 = getelementptr inbounds i32, ptr %a, i32 %i8
  %o8 = load i32, ptr %p8, align 4
  %n8 = call i32 @llvm.umin.i32(i32 %o8, i32 %z)
  store i32 %n8, ptr %p8, align 4
  %s9 = lshr i32 %x, 18
  %i9 = and i32 %s9, 15
  %p9 = getelementptr inbounds i32, ptr %a, i32 %i9
  %o9 = load i32, ptr %p9, align 4
  %n9 = call i32 @llvm.umax.i32(i32 %o9, i32 %z)
  store i32 %n9, ptr %p9, align 4
  %s10 = lshr i32 %x, 20
  %i10 = and i32 %s10, 1
  %p10 = getelementptr inbounds i32, ptr %a, i32 %i10
  %o10 = load i32, ptr %p10, align 4
  store i32 %z, ptr %a, align 4
  %n10 = add i32 %o10, 5
  store i32 %n10, ptr %p10, align 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %a, i64 64, i1 false)
  ret void
}
