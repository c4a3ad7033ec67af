# The source of the IR beside it. To write that again, with Julia 1.12.1 (1.12.5 boxes without i128):
#
#   julia kernel.jl
#
# The IR is Julia's own, before optimisation. Only the names of the three functions change, so that they link.

using InteractiveUtils

const Buffer = Core.LLVMPtr{UInt32,1}

@inline load(buffer::Buffer, index::Int) = Base.llvmcall(
    """
    %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
    %v = load i32, ptr addrspace(1) %p, align 4
    ret i32 %v""",
    UInt32, Tuple{Buffer,Int}, buffer, index)

@inline store!(buffer::Buffer, index::Int, value::UInt32) = Base.llvmcall(
    """
    %p = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %1
    store i32 %2, ptr addrspace(1) %p, align 4
    ret void""",
    Cvoid, Tuple{Buffer,Int,UInt32}, buffer, index, value)

@inline eight_words() = Base.llvmcall(
    ("""
    declare ptr @julia.gpu.alloca(i64, i64)
    define ptr @entry() alwaysinline {
      %slot = call ptr @julia.gpu.alloca(i64 32, i64 4)
      ret ptr %slot
    }""", "entry"),
    Ptr{UInt32}, Tuple{})

struct Rows
    products::NTuple{4,VecElement{UInt32}}
    sums::NTuple{4,VecElement{UInt32}}
end

# Both results come back in a box of i128, though only the second holds such numbers.
@noinline rows(x::UInt32) =
    Rows(ntuple(i -> VecElement(x * (i % UInt32)), Val(4)), ntuple(i -> VecElement(x + (i % UInt32)), Val(4)))
@noinline numbers(a::UInt32, b::UInt32) = (UInt128(a) << 70 | b, (UInt128(b) << 50) * a)

function body(out::Buffer, in::Buffer)
    counts = eight_words()
    for i in 1:8
        unsafe_store!(counts, UInt32(0), i)
    end
    for i in 0:15
        bucket = Int(load(in, i) & 7) + 1
        unsafe_store!(counts, unsafe_load(counts, bucket) + UInt32(1), bucket)
    end
    for i in 1:8
        store!(out, i - 1, unsafe_load(counts, i))
    end
    store!(out, 8, @inbounds rows(load(in, 0)).sums[Int(load(in, 1) & 3)+1].value)
    number = @inbounds numbers(load(in, 2), load(in, 3))[Int(load(in, 4) & 1)+1]
    store!(out, 9, (number >> (load(in, 5) & 127)) % UInt32)
    return
end

params = Base.CodegenParams(; gcstack_arg=false, safepoint_on_entry=false, prefer_specsig=true,
    track_allocations=false, code_coverage=false, debug_info_kind=Cint(0))
for (f, types) in ((body, (Buffer, Buffer)), (rows, (UInt32,)), (numbers, (UInt32, UInt32)))
    ir = sprint(io -> code_llvm(io, f, types; dump_module=true, optimize=false, debuginfo=:none, params))
    ir = replace(ir, r"@(?:julia|j)_(body|rows|numbers)_\d+\(" => s"@\1(")
    write(joinpath(@__DIR__, "$f.ll"), "; Emitted by Julia $VERSION from kernel.jl.\n", ir)
end
