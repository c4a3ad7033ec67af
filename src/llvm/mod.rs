//! Safe wrappers over LLVM's C interface and `cpp/ffi.h`. All of the crate's `unsafe` is here.

mod ffi;
mod hooks;
mod plugin;
mod unit;

pub use ffi::scratch_spaces as Spaces;
pub use unit::{Repair, Unit};
