//! LLVM's C interface, loaded on first use: the task that installs LLVM must build and start without it.

use crate::tools;
use anyhow::{Context, Result, anyhow, ensure};
use libloading::Library;
use llvm_sys::prelude::*;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;
use std::{ptr, slice};

static LLVM: LazyLock<Result<Library, String>> = LazyLock::new(|| {
    // A process gets one C++ library, and PoCL, which may be loaded later, needs its own newer one.
    std::mem::forget(unsafe { Library::new(tools::pocl_prefix().join("lib/libstdc++.so.6")) });
    unsafe { Library::new(tools::llvm_library()) }.map_err(|error| error.to_string())
});

/// The function `name`, with the type of what `declared` would return. That is never called, so nothing is linked.
pub fn find<F: Copy>(name: &str, _declared: impl FnOnce() -> F) -> F {
    let library = LLVM.as_ref().expect("a module has been read, so LLVM is loaded");
    *unsafe { library.get::<F>(name.as_bytes()) }.expect("LLVM has each function that llvm-sys declares")
}

/// Calls a function of `llvm_sys::core`, or of another of its modules. Handles must belong to a live [`Source`].
macro_rules! llvm {
    (@infer $argument:expr) => { _ };
    ($name:ident($($argument:expr),*)) => { llvm!(core::$name($($argument),*)) };
    ($module:ident::$name:ident($($argument:expr),*)) => {{
        let declared = || {
            let typed: unsafe extern "C" fn($(llvm!(@infer $argument)),*) -> _ = llvm_sys::$module::$name;
            typed
        };
        let function = $crate::simulate::llvm::find(stringify!($name), declared);
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        let result = unsafe { function($($argument),*) };
        result
    }};
}
pub(super) use llvm;

/// A module in LLVM's own form.
pub struct Source {
    pub context: LLVMContextRef,
    pub module: LLVMModuleRef,
    /// Has nowhere to put instructions, and only folds constants.
    pub folder: LLVMBuilderRef,
}

impl Source {
    pub fn parse(ir: &str) -> Result<Self> {
        LLVM.as_ref().map_err(|error| anyhow!("{error}")).context("cannot load LLVM: run `cargo xtask setup build`")?;
        let context = llvm!(LLVMContextCreate());
        let mut source = Self { context, module: ptr::null_mut(), folder: llvm!(LLVMCreateBuilderInContext(context)) };
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(ir.as_ptr().cast(), ir.len(), c"IR".as_ptr()));
        let mut message = ptr::null_mut();
        let failed = llvm!(ir_reader::LLVMParseIRInContext2(context, buffer, &mut source.module, &mut message));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        ensure!(failed == 0, "{}", take_message(message));
        Ok(source)
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.folder));
        llvm!(LLVMContextDispose(self.context));
    }
}

/// Text that LLVM keeps.
pub fn text(start: *const c_char) -> String {
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned()
}

/// Text from a function that also writes its length.
pub fn counted<N: Default + TryInto<usize>>(get: impl FnOnce(&mut N) -> *const c_char) -> String {
    let mut length = N::default();
    let start = get(&mut length);
    match length.try_into().unwrap_or(0) {
        0 => String::new(),
        length => String::from_utf8_lossy(unsafe { slice::from_raw_parts(start.cast(), length) }).into_owned(),
    }
}

fn take_message(message: *mut c_char) -> String {
    let taken = text(message).trim().to_owned();
    llvm!(LLVMDisposeMessage(message));
    taken
}

pub fn printed(value: LLVMValueRef) -> String {
    take_message(llvm!(LLVMPrintValueToString(value)))
}

pub fn name(value: LLVMValueRef) -> String {
    counted(|length| llvm!(LLVMGetValueName2(value, length)))
}

/// The members of one of LLVM's linked lists.
pub fn chain<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> Vec<*mut T> {
    let present = |member: *mut T| (!member.is_null()).then_some(member);
    std::iter::successors(present(first), |member| present(next(*member))).collect()
}

/// An enumerator as IR spells it, such as `udiv` for `LLVMUDiv`.
pub fn keyword(enumerator: impl std::fmt::Debug, prefix: &str) -> String {
    format!("{enumerator:?}")[prefix.len()..].to_lowercase()
}
