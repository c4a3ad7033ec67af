//! Functions, and places in their source.

use super::Remark;
use crate::llvm::ffi::{self, scratch_text, scratch_texts};
use crate::llvm::unit::{attribute, set_attribute};
use crate::report::Location;
use llvm_sys::LLVMLinkage;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use std::ffi::{c_char, c_uint};
use std::marker::PhantomData;

/// A defined function. Applying a plan to it gives the handle to use from then on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'a> {
    pub(super) raw: LLVMValueRef,
    placer: PhantomData<&'a ()>,
}

// SAFETY, for the whole block: `raw` is a function, as `new` requires.
impl Function<'_> {
    /// # Safety
    /// `raw` is a function with a body, and outlives the result.
    pub(super) unsafe fn new(raw: LLVMValueRef) -> Self {
        Self { raw, placer: PhantomData }
    }

    pub fn name(self) -> String {
        let mut size = 0;
        unsafe { scratch_text { data: LLVMGetValueName2(self.raw, &mut size), size }.read().into_owned() }
    }

    pub fn is_kernel(self) -> bool {
        unsafe { ffi::scratch_is_kernel(self.raw) }
    }

    pub fn is_optimized(self) -> bool {
        unsafe { ffi::scratch_is_optimized(self.raw) }
    }

    /// Whether another module can name it.
    pub fn is_exported(self) -> bool {
        !matches!(
            unsafe { LLVMGetLinkage(self.raw) },
            LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage
        )
    }

    pub fn is_called(self) -> bool {
        self.uses_are_calls().any(|is_call| is_call)
    }

    /// Whether anything but direct calls uses it, so that a call through a pointer may reach it.
    pub fn is_address_taken(self) -> bool {
        self.uses_are_calls().any(|is_call| !is_call)
    }

    fn uses_are_calls(self) -> impl Iterator<Item = bool> {
        let present = |used: LLVMUseRef| (!used.is_null()).then_some(used);
        let first = present(unsafe { LLVMGetFirstUse(self.raw) });
        std::iter::successors(first, move |&used| present(unsafe { LLVMGetNextUse(used) })).map(|used| unsafe {
            let user = LLVMGetUser(used);
            (!LLVMIsACallInst(user).is_null() || !LLVMIsAInvokeInst(user).is_null())
                && LLVMGetOperandUse(user, LLVMGetNumOperands(user) as u32 - 1) == used
        })
    }

    pub fn has_allocas_in(self, space: u32) -> bool {
        unsafe { ffi::scratch_has_allocas_in(self.raw, space) }
    }

    pub fn fingerprint(self) -> u64 {
        unsafe { ffi::scratch_fingerprint(self.raw) }
    }

    pub fn attribute(self, key: &str) -> Option<String> {
        unsafe { attribute(self.raw, key) }
    }

    pub fn set_attribute(self, key: &str, value: &str) {
        unsafe { set_attribute(self.raw, key, value) }
    }

    /// Sends a remark or an error. Each part is a key, empty for mere wording, and its text.
    pub fn remark(self, kind: Remark, at: Spot, parts: &[(&str, &str)]) {
        let texts: Vec<_> =
            parts.iter().flat_map(|(key, text)| [key, text]).map(|text| scratch_text::new(text)).collect();
        let parts = scratch_texts { data: texts.as_ptr(), size: texts.len() };
        unsafe { ffi::scratch_emit_remark(self.raw, kind, at.0, parts) }
    }
}

/// A place in the source, if one is known. It lives as long as the module's context.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot(pub(super) LLVMMetadataRef);

impl Spot {
    pub fn or(self, fallback: Self) -> Self {
        if self.0.is_null() { fallback } else { self }
    }

    pub fn location(self) -> Option<Location> {
        if self.0.is_null() {
            return None;
        }
        // SAFETY: C++ only makes spots of DILocations.
        unsafe {
            let (file, line) = (LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0)), LLVMDILocationGetLine(self.0));
            let text = |get: unsafe extern "C" fn(LLVMMetadataRef, *mut c_uint) -> *const c_char| {
                let mut size = 0;
                scratch_text { data: get(file, &mut size), size: size as usize }.read().into_owned()
            };
            (!file.is_null() && line != 0).then(|| Location {
                file: text(LLVMDIFileGetFilename),
                directory: text(LLVMDIFileGetDirectory),
                line,
                column: LLVMDILocationGetColumn(self.0),
            })
        }
    }
}
