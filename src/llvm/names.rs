//! What LLVM knows of symbols.

use llvm_sys::core::LLVMLookupIntrinsicID;

pub fn is_intrinsic(name: &str) -> bool {
    // LLVM takes the prefix for granted.
    name.starts_with("llvm.") && unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) } != 0
}
