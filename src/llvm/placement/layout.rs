//! Shared variables at fixed addresses.
//!
//! A full link lays shared memory out before placement runs, and the back end then takes no variable without an address.

use super::{Function, Placer};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMIntPtrTypeForASInContext};

const FIXED: &str = "absolute_symbol";

/// The shared memory of a module that has been laid out.
pub struct Layout<'a> {
    module: LLVMModuleRef,
    space: u32,
    /// The kernel attribute that gives the bytes laid out for it.
    frame_attribute: &'a str,
    /// Variables are added at the end, so those after this one are new.
    last: LLVMValueRef,
}

// SAFETY, for the whole block: the module outlives `'a`, and placement deletes no variable.
impl<'a> Layout<'a> {
    /// Absent if no variable in `space` has a fixed address.
    pub fn of(placer: &Placer<'a>, space: u32, frame_attribute: &'a str) -> Option<Self> {
        let module = placer.unit.module();
        let layout = Self { module, space, frame_attribute, last: unsafe { LLVMGetLastGlobal(module) } };
        let is_fixed = |variable| unsafe {
            let (mut count, fixed) = (0, layout.metadata_kind());
            let entries = LLVMGlobalCopyAllMetadata(variable, &mut count);
            let found = (0..count as u32).any(|index| LLVMValueMetadataEntriesGetKind(entries, index) == fixed);
            LLVMDisposeValueMetadataEntries(entries);
            found
        };
        let is_laid_out = layout.variables_from(unsafe { LLVMGetFirstGlobal(module) }).any(is_fixed);
        is_laid_out.then_some(layout)
    }

    /// Puts the variables added since the last call at the end of the kernel's frame.
    pub fn append_to(&mut self, kernel: Function) {
        let mut end: u64 = kernel.attribute(self.frame_attribute).and_then(|bytes| bytes.parse().ok()).unwrap_or(0);
        unsafe {
            let (context, data) = (LLVMGetModuleContext(self.module), LLVMGetModuleDataLayout(self.module));
            let address_type = LLVMIntPtrTypeForASInContext(context, data, self.space);
            for variable in self.variables_from(LLVMGetNextGlobal(self.last)) {
                let start = end.next_multiple_of(LLVMGetAlignment(variable).max(1).into());
                let mut range =
                    [start, start + 1].map(|bound| LLVMValueAsMetadata(LLVMConstInt(address_type, bound, 0)));
                let range = LLVMMDNodeInContext2(context, range.as_mut_ptr(), range.len());
                LLVMGlobalSetMetadata(variable, self.metadata_kind(), range);
                end = start + LLVMABISizeOfType(data, LLVMGlobalGetValueType(variable));
            }
            self.last = LLVMGetLastGlobal(self.module);
        }
        kernel.set_attribute(self.frame_attribute, &end.to_string());
    }

    fn metadata_kind(&self) -> u32 {
        unsafe {
            LLVMGetMDKindIDInContext(LLVMGetModuleContext(self.module), FIXED.as_ptr().cast(), FIXED.len() as u32)
        }
    }

    fn variables_from(&self, first: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
        let present = |variable: LLVMValueRef| (!variable.is_null()).then_some(variable);
        std::iter::successors(present(first), move |&variable| present(unsafe { LLVMGetNextGlobal(variable) }))
            .filter(|&variable| unsafe { LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) } == self.space)
    }
}
