//! LLVM's back ends.

use super::context::take_message;
use super::ffi::{self, scratch_sink, scratch_text};
use super::sink;
use llvm_sys::target::{LLVMCopyStringRepOfTargetData, LLVMDisposeTargetData};
use llvm_sys::target_machine::*;
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::Once;

pub struct Machine {
    pub(super) raw: LLVMTargetMachineRef,
}

impl Machine {
    /// Returns nothing if this LLVM has no back end for `triple`. `level` is as in `-O`.
    pub fn new(triple: &str, processor: &str, features: &str, level: u8) -> Option<Self> {
        initialize();
        let [triple, processor, features] = [triple, processor, features].map(|text| CString::new(text).ok());
        let (triple, processor, features) = (triple?, processor?, features?);
        let level = match level {
            0 => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            1 => LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
            2 => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            _ => LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
        };
        unsafe {
            let mut target = null_mut();
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, null_mut()) != 0 {
                return None;
            }
            let (relocation, model) = (LLVMRelocMode::LLVMRelocPIC, LLVMCodeModel::LLVMCodeModelDefault);
            let (triple, processor, features) = (triple.as_ptr(), processor.as_ptr(), features.as_ptr());
            let raw = LLVMCreateTargetMachine(target, triple, processor, features, level, relocation, model);
            (!raw.is_null()).then(|| {
                LLVMSetTargetMachineAsmVerbosity(raw, 1);
                Self { raw }
            })
        }
    }

    pub fn data_layout(&self) -> String {
        unsafe {
            let layout = LLVMCreateTargetDataLayout(self.raw);
            let text = take_message(LLVMCopyStringRepOfTargetData(layout));
            LLVMDisposeTargetData(layout);
            text
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

pub fn host_triple() -> String {
    unsafe { take_message(LLVMGetDefaultTargetTriple()) }
}

/// The processors of the triple's back end; none if there is no back end.
pub fn processors(triple: &str) -> Vec<String> {
    names(ffi::scratch_list_processors, triple)
}

/// The features of the triple's back end, without their `+`.
pub fn features(triple: &str) -> Vec<String> {
    names(ffi::scratch_list_features, triple)
}

/// The first part of `triple` that means nothing to LLVM.
pub fn unknown_triple_part(triple: &str) -> Option<String> {
    names(ffi::scratch_list_unknown_triple_parts, triple).into_iter().next()
}

pub fn check_data_layout(layout: &str) -> Result<(), String> {
    sink::checked(|error| unsafe { ffi::scratch_check_data_layout(scratch_text::new(layout), error) })
}

pub fn set_option(option: &str) -> Result<(), String> {
    sink::checked(|error| unsafe { ffi::scratch_set_llvm_option(scratch_text::new(option), error) })
}

fn names(list: unsafe extern "C" fn(scratch_text, scratch_sink), triple: &str) -> Vec<String> {
    initialize();
    let ((), names) = sink::pieces(|names| unsafe { list(scratch_text::new(triple), names) });
    names.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
}

pub(super) fn initialize() {
    static DONE: Once = Once::new();
    DONE.call_once(|| unsafe { ffi::scratch_initialize_back_ends() });
}
