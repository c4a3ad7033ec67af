; A kernel in the form that GPUCompiler.jl and Numba hand over: it names no processor, an annotation makes it a kernel,
; and it calls libdevice. Each thread sums the roots of its samples into 32 bins, and gives one bin.
target triple = "nvptx64-nvidia-cuda"

define void @spectrum(ptr addrspace(1) %samples, ptr addrspace(1) %out, i32 %count) {
entry:
  %bins = alloca [32 x float], align 4
  call void @llvm.memset.p0.i64(ptr %bins, i8 0, i64 128, i1 false)
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop

loop:
  %at = phi i32 [ %thread, %entry ], [ %next, %loop ]
  %place = getelementptr inbounds float, ptr addrspace(1) %samples, i32 %at
  %sample = load float, ptr addrspace(1) %place
  %whole = fptoui float %sample to i32
  %index = and i32 %whole, 31
  %bin = getelementptr inbounds float, ptr %bins, i32 %index
  %old = load float, ptr %bin
  %root = call float @__nv_sqrtf(float %sample)
  %new = fadd float %old, %root
  store float %new, ptr %bin
  %next = add i32 %at, 1024
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  %result = getelementptr inbounds float, ptr addrspace(1) %out, i32 %thread
  store float %new, ptr addrspace(1) %result
  ret void
}

declare float @__nv_sqrtf(float)

!nvvm.annotations = !{!0}
!0 = !{ptr @spectrum, !"kernel", i32 1}
