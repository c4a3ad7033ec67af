//! Turns LLVM's fatal errors and crashes into a short message and exit status 1.

use crate::text::printable;
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use std::ffi::{CStr, c_char, c_int};
use std::sync::Mutex;

/// What the process is doing, already fit to print, since a signal handler may not allocate.
static ACTIVITY: Mutex<String> = Mutex::new(String::new());

/// Says what a crash from now on has interrupted, as in "while reading a.bc".
pub fn now_doing(activity: &str) {
    if let Ok(mut current) = ACTIVITY.lock() {
        *current = format!(" {}", printable(activity));
    }
}

/// From now on a fatal error or crash in LLVM ends the process with a short message and exit status 1.
///
/// This replaces the process's signal handlers, so it is for a program's `main` to call.
pub fn exit_cleanly_on_crash() {
    unsafe {
        LLVMInstallFatalErrorHandler(Some(on_fatal_error));
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as extern "C" fn(c_int) as libc::sighandler_t;
        // Rust gives each of its threads a spare stack, on which an overflow can still be reported.
        action.sa_flags = libc::SA_ONSTACK;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGABRT] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        // A write beyond the file size limit then fails like any other.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    exit("LLVM gave up", &printable(reason.lines().next().unwrap_or_default()));
}

extern "C" fn on_signal(signal: c_int) {
    let cause = match signal {
        libc::SIGSEGV | libc::SIGBUS => "invalid memory access or stack overflow",
        libc::SIGABRT => "aborted or out of memory",
        _ => "illegal operation",
    };
    exit("crashed", cause);
}

fn exit(event: &str, cause: &str) -> ! {
    let activity = ACTIVITY.try_lock();
    for part in ["error: ", event, activity.as_ref().map_or("", |activity| activity.as_str()), ": ", cause, "\n"] {
        unsafe { libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len()) };
    }
    unsafe { libc::_exit(1) }
}
