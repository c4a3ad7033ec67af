//! A module while one of our passes runs on it.

use super::ffi::{self, scratch_text};
use llvm_sys::LLVMAttributeFunctionIndex;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::ffi::{CStr, CString};

pub struct Unit {
    pub(super) raw: *mut ffi::scratch_unit,
}

/// A pass that makes private memory legal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repair {
    LowerAlloca,
    AllocaAddrspace,
    Byval,
    I128,
    /// `I128` without its errors, for when another run follows.
    EarlyI128,
    GuardPromotion,
}

// SAFETY, for the whole block: `raw` is valid for the life of `self`, as `new` requires.
impl Unit {
    /// # Safety
    /// `raw` outlives the result.
    pub(super) unsafe fn new(raw: *mut ffi::scratch_unit) -> Self {
        Self { raw }
    }

    pub(super) fn module(&self) -> LLVMModuleRef {
        unsafe { ffi::scratch_unit_module(self.raw) }
    }

    pub fn error(&self, message: &str) {
        unsafe { ffi::scratch_unit_error(self.raw, scratch_text::new(message)) }
    }

    pub fn warning(&self, message: &str) {
        unsafe { ffi::scratch_unit_warning(self.raw, scratch_text::new(message)) }
    }

    pub fn has_errors(&self) -> bool {
        unsafe { ffi::scratch_unit_has_errors(self.raw) }
    }

    pub fn wants_remarks(&self) -> bool {
        unsafe { ffi::scratch_unit_wants_remarks(self.raw) }
    }

    /// Runs `work` as a pass of that name, which `-print-after` sees and, unless it is required, `-opt-bisect-limit`
    /// may skip. Both return whether the module changed.
    pub fn step<E>(
        &self,
        name: &'static str,
        required: bool,
        work: impl FnOnce() -> Result<bool, E>,
    ) -> Result<bool, E> {
        if !unsafe { ffi::scratch_unit_begin_step(self.raw, scratch_text::new(name), required) } {
            return Ok(false);
        }
        let changed = work();
        unsafe { ffi::scratch_unit_end_step(self.raw, scratch_text::new(name), !matches!(changed, Ok(false))) };
        changed
    }

    /// Returns whether the module changed.
    pub fn fuse_updates(&self) -> bool {
        unsafe { ffi::scratch_fuse_updates(self.raw) }
    }

    /// Returns whether the module changed. Functions may be replaced, so no placer may be alive.
    pub fn pass_values(&self) -> bool {
        unsafe { ffi::scratch_pass_values(self.raw) }
    }

    pub fn triple(&self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.module())) }.to_string_lossy().into_owned()
    }

    pub fn set_triple(&self, triple: &str) {
        if let Ok(triple) = CString::new(triple) {
            unsafe { LLVMSetTarget(self.module(), triple.as_ptr()) }
        }
    }

    /// The address space in which the module's data layout puts allocas.
    pub fn alloca_space(&self) -> u32 {
        let layout = unsafe { CStr::from_ptr(LLVMGetDataLayoutStr(self.module())) }.to_string_lossy();
        layout.split('-').find_map(|part| part.strip_prefix('A')?.parse().ok()).unwrap_or(0)
    }

    /// The first processor that a defined function names.
    pub fn processor(&self) -> Option<String> {
        self.definitions().find_map(|function| unsafe { attribute(function, "target-cpu") })
    }

    /// The first target features that a defined function names.
    pub fn features(&self) -> Option<String> {
        self.definitions().find_map(|function| unsafe { attribute(function, "target-features") })
    }

    pub fn has_kernels(&self) -> bool {
        self.definitions().any(|function| unsafe { ffi::scratch_is_kernel(function) })
    }

    pub fn uses_global_isel(&self) -> bool {
        unsafe { ffi::scratch_uses_global_isel() }
    }

    /// Remembers on its kernels that the module declares dynamic shared memory. Returns whether the module changed.
    pub fn note_dynamic_shared(&self, shared_space: u32) -> bool {
        unsafe { ffi::scratch_note_dynamic_shared(self.raw, shared_space) }
    }

    /// Marks the objects of the vendor's library, whose functions have these prefixes. Returns whether the module changed.
    pub fn note_library(&self, prefixes: &[String]) -> bool {
        let texts: Vec<_> = prefixes.iter().map(|prefix| ffi::scratch_text::new(prefix)).collect();
        unsafe { ffi::scratch_note_library(self.raw, ffi::scratch_texts { data: texts.as_ptr(), size: texts.len() }) }
    }

    /// Gives `processor` to the functions that name none. Returns whether there were any.
    pub fn supply_processor(&self, processor: &str) -> bool {
        let lacking = self.definitions().filter(|&function| unsafe { attribute(function, "target-cpu") }.is_none());
        lacking.map(|function| unsafe { set_attribute(function, "target-cpu", processor) }).count() > 0
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = LLVMValueRef> {
        let present = |function: LLVMValueRef| (!function.is_null()).then_some(function);
        let first = present(unsafe { LLVMGetFirstFunction(self.module()) });
        std::iter::successors(first, move |&function| present(unsafe { LLVMGetNextFunction(function) }))
            .filter(|&function| unsafe { LLVMIsDeclaration(function) } == 0)
    }

    pub fn has_allocas_in(&self, space: u32) -> bool {
        self.definitions().any(|function| unsafe { ffi::scratch_has_allocas_in(function, space) })
    }

    pub fn repair(&self, repair: Repair, spaces: ffi::scratch_spaces) -> bool {
        let pass = match repair {
            Repair::LowerAlloca => ffi::scratch_lower_alloca,
            Repair::AllocaAddrspace => ffi::scratch_move_allocas,
            Repair::Byval => ffi::scratch_repair_byval,
            Repair::I128 => ffi::scratch_split_i128,
            Repair::EarlyI128 => ffi::scratch_split_i128_early,
            Repair::GuardPromotion => ffi::scratch_guard_promotion,
        };
        unsafe { pass(self.raw, spaces) }
    }
}

/// A function's string attribute, unless it is absent or empty.
pub(super) unsafe fn attribute(function: LLVMValueRef, key: &str) -> Option<String> {
    unsafe {
        let found =
            LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key.as_ptr().cast(), key.len() as u32);
        if found.is_null() {
            return None;
        }
        let mut size = 0;
        let data = LLVMGetStringAttributeValue(found, &mut size);
        (size > 0).then(|| scratch_text { data, size: size as usize }.read().into_owned())
    }
}

pub(super) unsafe fn set_attribute(function: LLVMValueRef, key: &str, value: &str) {
    unsafe {
        let context = LLVMGetTypeContext(LLVMTypeOf(function));
        let (key_size, value_size) = (key.len() as u32, value.len() as u32);
        let made = LLVMCreateStringAttribute(context, key.as_ptr().cast(), key_size, value.as_ptr().cast(), value_size);
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, made);
    }
}
