//! The part of CUPTI's interface that the collector uses, as `cupti_activity.h` and `cupti_callbacks.h` declare it.
//!
//! Each structure is the start of CUPTI's own. New versions of CUPTI add fields at the end.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

pub const KIND_DEVICE: u32 = 8;
pub const KIND_CONCURRENT_KERNEL: u32 = 10;
pub const FLUSH_FORCED: u32 = 1;
pub const DOMAIN_DRIVER: u32 = 1;
pub const DOMAIN_RUNTIME: u32 = 2;
pub const DOMAIN_RESOURCE: u32 = 3;
pub const MODULE_LOADED: u32 = 6;
pub const API_EXIT: u32 = 1;

const RTLD_NOW: c_int = 2;
const RTLD_NOLOAD: c_int = 4;

/// `CUpti_ActivityKernel4` and later.
#[repr(C)]
pub struct Kernel {
    _kind: u32,
    _cache: [u8; 2],
    pub registers: u16,
    _partitioned_cache: [u32; 2],
    pub start: u64,
    pub end: u64,
    _completed: u64,
    pub device: u32,
    _context_and_stream: [u32; 2],
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub static_shared: u32,
    pub dynamic_shared: u32,
    _local_memory_and_correlation: [u32; 3],
    _grid_id: i64,
    pub name: *const c_char,
}

/// `CUpti_ActivityDevice2` and later.
#[repr(C)]
pub struct Device {
    _limits: [u32; 26],
    pub capability: [u32; 2],
    pub id: u32,
    _ecc_and_uuid: [u32; 5],
    pub name: *const c_char,
}

/// `CUpti_CallbackData`.
#[repr(C)]
pub struct Call {
    pub site: u32,
    pub function: *const c_char,
    _parameters: *const c_void,
    pub result: *const u32,
}

/// `CUpti_ResourceData`, of a module.
#[repr(C)]
pub struct Resource {
    _context_and_handle: [*const c_void; 2],
    pub module: *const Module,
}

/// `CUpti_ModuleResourceData`.
#[repr(C)]
pub struct Module {
    _id: u32,
    pub size: usize,
    pub cubin: *const u8,
}

type Requested = unsafe extern "C" fn(*mut *mut u8, *mut usize, *mut usize);
type Completed = unsafe extern "C" fn(*mut c_void, u32, *mut u8, usize, usize);
type Callback = unsafe extern "C" fn(*mut c_void, u32, u32, *const c_void);

/// Each function returns zero for success.
pub struct Cupti {
    pub register: unsafe extern "C" fn(Requested, Completed) -> u32,
    pub enable: unsafe extern "C" fn(u32) -> u32,
    pub next_record: unsafe extern "C" fn(*mut u8, usize, *mut *const u32) -> u32,
    pub dropped_records: unsafe extern "C" fn(*mut c_void, u32, *mut usize) -> u32,
    pub flush: unsafe extern "C" fn(u32) -> u32,
    pub subscribe: unsafe extern "C" fn(*mut *mut c_void, Callback, *mut c_void) -> u32,
    pub enable_domain: unsafe extern "C" fn(u32, *mut c_void, u32) -> u32,
    pub enable_callback: unsafe extern "C" fn(u32, *mut c_void, u32, u32) -> u32,
    result_string: unsafe extern "C" fn(u32, *mut *const c_char) -> u32,
}

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn atexit(handler: extern "C" fn()) -> c_int;
}

impl Cupti {
    /// Prefers a copy that the program has loaded itself, since two copies in one process disturb each other.
    pub fn load(libraries: &[CString]) -> Result<Self, String> {
        let mut opened = [RTLD_NOW | RTLD_NOLOAD, RTLD_NOW]
            .into_iter()
            .flat_map(|flags| libraries.iter().map(move |path| unsafe { dlopen(path.as_ptr(), flags) }));
        let library = opened.find(|library| !library.is_null()).ok_or("")?;
        // SAFETY: the fields have the types that CUPTI's headers give these functions.
        unsafe {
            Ok(Self {
                register: function(library, c"cuptiActivityRegisterCallbacks")?,
                enable: function(library, c"cuptiActivityEnable")?,
                next_record: function(library, c"cuptiActivityGetNextRecord")?,
                dropped_records: function(library, c"cuptiActivityGetNumDroppedRecords")?,
                flush: function(library, c"cuptiActivityFlushAll")?,
                subscribe: function(library, c"cuptiSubscribe")?,
                enable_domain: function(library, c"cuptiEnableDomain")?,
                enable_callback: function(library, c"cuptiEnableCallback")?,
                result_string: function(library, c"cuptiGetResultString")?,
            })
        }
    }

    pub fn check(&self, result: u32) -> Result<(), String> {
        if result == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        unsafe {
            (self.result_string)(result, &mut name);
            Err(format!("{} ({result})", text(name).to_string_lossy()))
        }
    }
}

unsafe fn function<F>(library: *mut c_void, name: &CStr) -> Result<F, String> {
    let address = unsafe { dlsym(library, name.as_ptr()) };
    if address.is_null() {
        Err(format!("it has no {name:?}"))
    } else {
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }
}

/// CUPTI may leave a name null.
pub unsafe fn text<'a>(pointer: *const c_char) -> &'a CStr {
    if pointer.is_null() { c"unknown" } else { unsafe { CStr::from_ptr(pointer) } }
}
