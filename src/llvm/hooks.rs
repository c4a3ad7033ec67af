//! The calls from LLVM's pass manager into Rust. No panic crosses them.

use super::ffi::{scratch_hooks, scratch_text, scratch_unit};
use super::unit::Unit;
use crate::pipeline::{NAMES, Pass, Session};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Hooks that run the passes in `session`, which must outlive them, or with no flags and no kept report.
pub fn hooks(session: Option<&Session>) -> scratch_hooks {
    let session = session.map_or(std::ptr::null(), |session| std::ptr::from_ref(session).cast());
    scratch_hooks { session, owns_pass: Some(owns_pass), step_name: Some(step_name), run_pass: Some(run_pass) }
}

unsafe extern "C" fn owns_pass(pass: scratch_text) -> bool {
    Pass::parse(&unsafe { pass.read() }).is_some()
}

extern "C" fn step_name(number: usize) -> scratch_text {
    scratch_text::new(NAMES.get(number).map_or("", |&(name, _)| name))
}

unsafe extern "C" fn run_pass(
    session: *const c_void,
    pass: scratch_text,
    optimizing: bool,
    unit: *mut scratch_unit,
) -> bool {
    // SAFETY: C++ hands back the session from `hooks`, and keeps the text and the unit alive for this call.
    let (session, pass, unit) = unsafe { (session.cast::<Session>().as_ref(), pass.read(), Unit::new(unit)) };
    let run = || session.unwrap_or(&Session::default()).run(&pass, optimizing, &unit);
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(changed)) => return changed,
        // Each of a pipeline's passes would find the same fault in the options.
        Ok(Err(_)) if unit.has_errors() => {}
        Ok(Err(error)) => unit.error(&error.to_string()),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            unit.error(&format!("internal error, please report it with this input: {}", cause.unwrap_or("a panic")));
        }
    }
    true
}
