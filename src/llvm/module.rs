//! A module that the driver owns.

use super::context::{Context, take_message};
use super::ffi::{self, scratch_text};
use super::hooks::hooks;
use super::machine::Machine;
use super::sink;
use super::unit::{attribute, set_attribute};
use crate::pipeline::Session;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMDisposeTargetData, LLVMSetModuleDataLayout};
use llvm_sys::target_machine::LLVMCreateTargetDataLayout;
use std::ffi::CStr;

pub struct Module<'context> {
    raw: LLVMModuleRef,
    context: &'context Context,
}

// SAFETY, for the whole block: `raw` is owned by `self`, and its context outlives it.
impl<'context> Module<'context> {
    /// Reads text or bitcode, unverified. `triple` and `data_layout` serve a module that names none.
    pub fn read(
        context: &'context Context,
        name: &str,
        bytes: &[u8],
        triple: &str,
        data_layout: &str,
    ) -> Result<Self, String> {
        // Some LLVMs know a triple's data layout only in its back end.
        super::machine::initialize();
        let bytes = scratch_text { data: bytes.as_ptr().cast(), size: bytes.len() };
        let defaults =
            ffi::scratch_defaults { triple: scratch_text::new(triple), data_layout: scratch_text::new(data_layout) };
        let mut raw = std::ptr::null_mut();
        sink::checked(|error| {
            raw = unsafe { ffi::scratch_read_module(context.raw, scratch_text::new(name), bytes, defaults, error) };
            !raw.is_null()
        })?;
        Ok(Self { raw, context })
    }

    pub fn triple(&self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) }.to_string_lossy().into_owned()
    }

    fn functions(&self, defined: bool) -> impl Iterator<Item = LLVMValueRef> {
        let present = |function: LLVMValueRef| (!function.is_null()).then_some(function);
        let first = present(unsafe { LLVMGetFirstFunction(self.raw) });
        std::iter::successors(first, move |&function| present(unsafe { LLVMGetNextFunction(function) }))
            .filter(move |&function| (unsafe { LLVMIsDeclaration(function) } == 0) == defined)
    }

    /// The string attribute `key` of each defined function that has it.
    pub fn function_attributes(&self, key: &str) -> impl Iterator<Item = String> {
        self.functions(true).filter_map(move |function| unsafe { attribute(function, key) })
    }

    /// `change` gets each defined function's value, which is empty if it has none.
    pub fn change_function_attributes(&mut self, key: &str, change: impl Fn(&str) -> String) {
        for function in self.functions(true) {
            unsafe { set_attribute(function, key, &change(&attribute(function, key).unwrap_or_default())) }
        }
    }

    pub fn undefined_functions(&self) -> impl Iterator<Item = String> {
        self.functions(false).map(|function| {
            let mut size = 0;
            unsafe { scratch_text { data: LLVMGetValueName2(function, &mut size), size }.read().into_owned() }
        })
    }

    pub fn link_libdevice(&mut self, bitcode: &[u8]) -> Result<(), String> {
        let bitcode = scratch_text { data: bitcode.as_ptr().cast(), size: bitcode.len() };
        let linked = sink::checked(|error| unsafe { ffi::scratch_link_libdevice(self.raw, bitcode, error) });
        self.context.check().and(linked)
    }

    pub fn adopt_data_layout(&mut self, machine: &Machine) {
        unsafe {
            let layout = LLVMCreateTargetDataLayout(machine.raw);
            LLVMSetModuleDataLayout(self.raw, layout);
            LLVMDisposeTargetData(layout);
        }
    }

    pub fn strip_debug_info(&mut self) {
        unsafe { LLVMStripModuleDebugInfo(self.raw) };
    }

    pub fn types_nest_beyond(&self, limit: u32) -> bool {
        unsafe { ffi::scratch_types_nest_beyond(self.raw, limit) }
    }

    /// Also drops debug info that is broken or outdated, with a warning.
    pub fn verify(&mut self) -> Result<(), String> {
        sink::checked(|error| unsafe { ffi::scratch_verify_module(self.raw, error) })
    }

    /// Runs a pipeline written as for `opt -passes`, with our passes in `session`.
    pub fn run(&mut self, pipeline: &str, machine: Option<&Machine>, session: &Session) -> Result<(), String> {
        let machine = machine.map_or(std::ptr::null_mut(), |machine| machine.raw);
        sink::checked(|error| unsafe {
            ffi::scratch_run_pipeline(self.raw, machine, scratch_text::new(pipeline), hooks(Some(session)), error)
        })?;
        self.context.check()
    }

    pub fn text(&self) -> String {
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.raw);
            let bytes = ffi::slice(LLVMGetBufferStart(buffer).cast::<u8>(), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }

    /// Assembly or an object; nothing if the back end cannot write that kind. The back end uses the module up.
    pub fn generate(self, machine: &Machine, object: bool) -> Result<Option<Vec<u8>>, String> {
        let (able, mut output) =
            sink::pieces(|output| unsafe { ffi::scratch_generate_code(self.raw, machine.raw, object, output) });
        self.context.check()?;
        Ok(if able { output.pop() } else { None })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        unsafe { LLVMDisposeModule(self.raw) }
    }
}
