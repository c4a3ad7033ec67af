//! What LLVM knows of symbols.

use super::ffi::{self, scratch_text};
use super::sink;
use llvm_sys::core::LLVMLookupIntrinsicID;

/// Demangles a C++ or Rust symbol. Any other name stays as it is.
pub fn demangle(symbol: &str) -> String {
    /// LLVM's demangler recurses as deep as the symbol is long.
    const LONGEST: usize = 16 << 10;
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    if symbol.len() > LONGEST {
        return symbol.to_owned();
    }
    let ((), name) = sink::pieces(|name| unsafe { ffi::scratch_demangle_symbol(scratch_text::new(symbol), name) });
    String::from_utf8_lossy(&name.concat()).into_owned()
}

pub fn is_intrinsic(name: &str) -> bool {
    // LLVM takes the prefix for granted.
    name.starts_with("llvm.") && unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) } != 0
}
