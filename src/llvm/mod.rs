//! Safe wrappers over LLVM's C interface and `cpp/ffi.h`. All of the crate's `unsafe` is here.

mod context;
mod crash;
mod ffi;
mod hooks;
mod host;
mod machine;
mod module;
mod names;
pub mod placement;
mod plugin;
mod sink;
mod unit;

pub use context::Context;
pub use crash::{exit_cleanly_on_crash, now_doing};
pub use ffi::scratch_spaces as Spaces;
pub use host::version;
pub use machine::{Machine, check_data_layout, features, host_triple, processors, set_option, unknown_triple_part};
pub use module::Module;
pub use names::is_intrinsic;
pub use unit::{Repair, Unit};

/// What the build found of its LLVM.
pub mod built_for {
    include!(concat!(env!("OUT_DIR"), "/llvm.rs"));
}
