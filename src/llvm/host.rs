//! Checks the LLVM that has loaded the plugin. The C++ imports are weak, so loading succeeds in any LLVM.

use super::built_for::{MAJOR, MINOR};
use std::ffi::{CString, c_uint, c_void};
use std::io::Write;
use std::sync::LazyLock;

const IMPORTS: &str = include_str!(concat!(env!("OUT_DIR"), "/imports.txt"));

/// The version of the LLVM in this process. Nothing for 15 and older, which cannot be asked.
pub fn version() -> Option<[u32; 3]> {
    type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: that is the type of this function in LLVM's C interface.
    unsafe {
        std::mem::transmute::<*mut c_void, GetVersion>(find("LLVMGetVersion")?)(&mut major, &mut minor, &mut patch)
    };
    Some([major, minor, patch])
}

/// Whether the host can run the plugin. If not, says why on standard error: a host has no diagnostics this early.
pub fn check() -> bool {
    static USABLE: LazyLock<bool> = LazyLock::new(|| {
        let found = match version() {
            // A release is N.1, and a snapshot from before it N.0.
            Some([MAJOR, MINOR, _]) => return has_every_import(),
            Some([major, minor, patch]) => format!("{major}.{minor}.{patch}"),
            None => "15 or older".to_owned(),
        };
        complain(&format!("the plugin needs LLVM {MAJOR}.{MINOR}, but this program has LLVM {found}"));
        // Returning is not safe: an older host has room only for a smaller description of the plugin. Its opt would
        // also carry on without the passes.
        unsafe { libc::_exit(1) }
    });
    *USABLE
}

/// A host that links LLVM statically may hold only the parts that it uses itself.
fn has_every_import() -> bool {
    let missing = IMPORTS.lines().find(|symbol| find(symbol).is_none());
    missing.inspect(|symbol| complain(&format!("this program's LLVM does not export {symbol}"))).is_none()
}

fn find(symbol: &str) -> Option<*mut c_void> {
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, CString::new(symbol).ok()?.as_ptr()) };
    (!address.is_null()).then_some(address)
}

fn complain(problem: &str) {
    let _ = writeln!(std::io::stderr(), "error: scratch: {problem}; `scratch doctor` says how to build one that fits");
}
