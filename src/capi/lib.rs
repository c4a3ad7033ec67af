//! The C interface. `include/scratch_c.h` documents it, and states what each function needs of its pointers.

#![allow(clippy::missing_safety_doc)]

use scratch::driver::{self, Emit, Input};
use scratch::options::Options;
use scratch::report::Report;
use scratch_ptx::ptxas::Ptxas;
use std::error::Error;
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::{ptr, slice};

scratch::link_llvm!();

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// The code, the report and the warnings.
type Compiled = (Vec<u8>, Report, Vec<String>);

/// `scratch_result`, and after it what its pointers point to.
#[repr(C)]
pub struct Outcome {
    error: *const u8,
    output: *const u8,
    output_size: usize,
    report: *const u8,
    warnings: *const u8,
    texts: [Vec<u8>; 4],
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn scratch_compile_ptx(
    ptx: *const c_void,
    size: usize,
    options: *const c_char,
    ptxas: *const c_char,
) -> Box<Outcome> {
    let (ptx, options, ptxas) = unsafe { (bytes(ptx, size), text(options), path(ptxas)) };
    answer(|| {
        let options = parse(options)?;
        let limit = options.max_registers.map(|limit| format!("--maxrregcount={limit}").into());
        let ptxas = ptxas.map(|program| Ptxas { program, arguments: limit.into_iter().collect() });
        let assembler = ptxas.as_ref().map(|ptxas| ptxas as _);
        let ptx = str::from_utf8(ptx).map_err(|_| "PTX must be ASCII or UTF-8")?;
        let optimized =
            scratch_ptx::optimize(ptx, &scratch_ptx::Settings { options, assembler, ..Default::default() })?;
        if !optimized.denied.is_empty() {
            return Err(optimized.denied.join("\n").into());
        }
        Ok((optimized.ptx.into_bytes(), optimized.report, optimized.warnings))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn scratch_compile_ir(
    ir: *const c_void,
    size: usize,
    options: *const c_char,
    emit: c_int,
    libdevice: *const c_char,
) -> Box<Outcome> {
    let (bytes, options, libdevice) = unsafe { (bytes(ir, size), text(options), path(libdevice)) };
    answer(|| {
        let kinds = [Emit::Ir, Emit::Bitcode, Emit::Assembly, Emit::Object];
        let emit = *kinds.get(emit as usize).ok_or_else(|| format!("{emit} is not a scratch_emit"))?;
        let mut settings = driver::Settings::from(parse(options)?);
        settings.back_end.libdevice = libdevice;
        let compiled = driver::compile(Input { name: "input", bytes }, emit, &settings)?;
        Ok((compiled.bytes, compiled.report, compiled.warnings))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn scratch_free_result(_: Option<Box<Outcome>>) {}

fn parse(options: Option<&CStr>) -> Result<Options> {
    let options = options.unwrap_or_default().to_str().map_err(|_| "the options must be UTF-8")?;
    Ok(options.parse::<Options>()?.or(Options::from_environment()?))
}

fn answer(compile: impl FnOnce() -> Result<Compiled>) -> Box<Outcome> {
    let compiled = catch_unwind(AssertUnwindSafe(compile));
    let compiled = compiled.unwrap_or_else(|_| Err("internal error; please report it with this input".into()));
    let written = compiled.and_then(|(output, report, warnings)| {
        Ok([Vec::new(), output, serde_json::to_vec(&report)?, warnings.join("\n").into_bytes()])
    });
    let failed = written.is_err();
    let mut texts = written.unwrap_or_else(|error| [error.to_string().into_bytes(), vec![], vec![], vec![]]);
    let output_size = texts[1].len();
    texts.iter_mut().for_each(|text| text.push(0));
    let [error, output, report, warnings] = texts.each_ref().map(|text| text.as_ptr());
    Box::new(Outcome { error: if failed { error } else { ptr::null() }, output, output_size, report, warnings, texts })
}

unsafe fn bytes<'a>(start: *const c_void, size: usize) -> &'a [u8] {
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start.cast(), size) } }
}

unsafe fn text<'a>(start: *const c_char) -> Option<&'a CStr> {
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) })
}

unsafe fn path(start: *const c_char) -> Option<PathBuf> {
    Some(OsStr::from_bytes(unsafe { text(start) }?.to_bytes()).into())
}
