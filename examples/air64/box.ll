; A front end's 32-byte box, typed as i128 for its alignment, and a slot from the alloca intrinsic.
define void @pick(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %i) {
  %box = alloca [2 x i128], align 16
  %slot = call ptr @julia.gpu.alloca(i64 16, i64 16)
  %wide = load i128, ptr addrspace(1) %in, align 16
  store i128 %wide, ptr %box, align 16
  %high = lshr i128 %wide, 64
  %second = getelementptr i128, ptr %box, i64 1
  store i128 %high, ptr %second, align 16
  %address = getelementptr i32, ptr %box, i64 %i
  %word = load i32, ptr %address
  store i32 %word, ptr %slot
  %copy = load i32, ptr %slot
  store i32 %copy, ptr addrspace(1) %out
  ret void
}

declare ptr @julia.gpu.alloca(i64, i64)
