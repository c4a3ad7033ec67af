//! Collects the text that C++ hands out through a `scratch_sink`.

use super::ffi::{self, scratch_sink, scratch_text};
use std::ffi::c_void;

/// Returns the result of `call` and the pieces it put. The sink is valid only during `call`.
pub fn pieces<T>(call: impl FnOnce(scratch_sink) -> T) -> (T, Vec<Vec<u8>>) {
    unsafe extern "C" fn put(state: *mut c_void, text: scratch_text) {
        unsafe { (*state.cast::<Vec<Vec<u8>>>()).push(ffi::slice(text.data.cast::<u8>(), text.size).to_vec()) }
    }
    let mut pieces: Vec<Vec<u8>> = Vec::new();
    let result = call(scratch_sink { state: (&raw mut pieces).cast(), put: Some(put) });
    (result, pieces)
}

/// For a call that returns false and puts the cause on failure.
pub fn checked(call: impl FnOnce(scratch_sink) -> bool) -> Result<(), String> {
    match pieces(call) {
        (true, _) => Ok(()),
        (false, cause) => Err(String::from_utf8_lossy(&cause.concat()).trim_end().to_owned()),
    }
}
