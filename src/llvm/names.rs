//! What LLVM knows of symbols.

use super::ffi::{self, scratch_text};

pub fn is_intrinsic(name: &str) -> bool {
    // LLVM takes the prefix for granted.
    name.starts_with("llvm.") && unsafe { ffi::scratch_is_intrinsic(scratch_text::new(name)) }
}
