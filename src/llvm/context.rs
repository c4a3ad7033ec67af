//! An LLVM context that keeps its diagnostics, where LLVM's default is to print them and exit.

use llvm_sys::LLVMDiagnosticSeverity::{LLVMDSError, LLVMDSWarning};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::rc::Rc;

pub struct Context {
    pub(super) raw: LLVMContextRef,
    diagnostics: Rc<RefCell<Diagnostics>>,
}

#[derive(Default)]
struct Diagnostics {
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl Context {
    pub fn new() -> Self {
        let context = Self { raw: unsafe { LLVMContextCreate() }, diagnostics: Rc::default() };
        // SAFETY: the diagnostics do not move, and are dropped after the context.
        let state = Rc::as_ptr(&context.diagnostics).cast_mut().cast();
        unsafe { LLVMContextSetDiagnosticHandler(context.raw, Some(keep), state) };
        context
    }

    /// Fails with the errors reported since the last call, one a line.
    pub(super) fn check(&self) -> Result<(), String> {
        let errors = std::mem::take(&mut self.diagnostics.borrow_mut().errors);
        if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.diagnostics.borrow_mut().warnings)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        unsafe { LLVMContextDispose(self.raw) }
    }
}

extern "C" fn keep(diagnostic: LLVMDiagnosticInfoRef, state: *mut c_void) {
    let mut diagnostics = unsafe { &*state.cast::<RefCell<Diagnostics>>() }.borrow_mut();
    let list = match unsafe { LLVMGetDiagInfoSeverity(diagnostic) } {
        LLVMDSError => &mut diagnostics.errors,
        LLVMDSWarning => &mut diagnostics.warnings,
        _ => return,
    };
    let text = unsafe { take_message(LLVMGetDiagInfoDescription(diagnostic)) };
    let text = text.trim_end().trim_start_matches("<unknown>:0:0: ").trim_start_matches("scratch: ");
    list.push(text.to_owned());
}

/// # Safety
/// `message` is a string that LLVM has handed over to be freed.
pub(super) unsafe fn take_message(message: *mut c_char) -> String {
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { LLVMDisposeMessage(message) };
    text
}
