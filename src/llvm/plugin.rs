//! The entry point of `libscratch.so`. It is in Rust because rustc hides the symbols of C++ code.

use super::{built_for, ffi, hooks::hooks, host};
use std::ffi::{c_char, c_void};

/// `llvm::PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    later_hooks: [*const c_void; built_for::LATER_HOOKS],
}

#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    PluginInfo {
        // The host refuses any other version, in its own way.
        api_version: if host::check() { built_for::PLUGIN_INTERFACE } else { 0 },
        name: c"scratch".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        later_hooks: [std::ptr::null(); built_for::LATER_HOOKS],
    }
}

unsafe extern "C" fn register(pass_builder: *mut c_void) {
    unsafe { ffi::scratch_register(pass_builder, hooks(None)) }
}
