//! The bindings of `cpp/ffi.h`.

#![allow(non_camel_case_types, non_upper_case_globals, dead_code, unused_imports, clippy::upper_case_acronyms)]

use llvm_sys::prelude::*;
use llvm_sys::target_machine::*;
use std::borrow::Cow;

include!(concat!(env!("OUT_DIR"), "/ffi.rs"));

/// # Safety
/// `data` points to `count` values that outlive `'a`, or `count` is zero.
pub unsafe fn slice<'a, T>(data: *const T, count: usize) -> &'a [T] {
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, count) } }
}

impl scratch_text {
    /// The result must not outlive `text`.
    pub fn new(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), size: text.len() }
    }

    /// # Safety
    /// The bytes outlive `'a`.
    pub unsafe fn read<'a>(self) -> Cow<'a, str> {
        String::from_utf8_lossy(unsafe { slice(self.data.cast(), self.size) })
    }
}
