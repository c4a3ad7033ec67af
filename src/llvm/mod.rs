//! Safe wrappers over LLVM's C interface and `cpp/ffi.h`. All of the crate's `unsafe` is here.

mod context;
mod crash;
mod ffi;
mod hooks;
mod machine;
mod module;
mod plugin;
mod sink;
mod unit;

pub use context::Context;
pub use crash::{exit_cleanly_on_crash, now_doing};
pub use ffi::scratch_spaces as Spaces;
pub use machine::{Machine, check_data_layout, features, host_triple, processors};
pub use module::Module;
pub use unit::{Repair, Unit};
