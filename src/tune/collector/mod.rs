//! The collector: a shared library that CUDA's driver loads into each process, since `CUDA_INJECTION64_PATH` names it.
//!
//! It asks CUPTI for a record of each kernel launch, and keeps only sums. It writes these to a file of its own in the
//! folder `SCRATCH_COLLECT`, at exit and a few times a second, so that a process that is killed still leaves most of
//! them. It also saves each cubin that the driver loads: the records have no true stack size, and no sign of which
//! code ran. `profile/collect.rs` reads all this.

mod cupti;
mod tally;

use cupti::{Cupti, text};
use std::alloc::{Layout, alloc, dealloc};
use std::ffi::{CString, c_int, c_void};
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};
use std::{env, fs, process, ptr, slice, thread};
use tally::{Shape, Tally};

const BUFFER: Layout = Layout::new::<[u64; 1 << 17]>();
const SAVING_PERIOD: Duration = Duration::from_millis(250);

struct Collector {
    cupti: Cupti,
    file: PathBuf,
    /// A forked child inherits the exit handler, but has nothing of its own to save.
    process: u32,
}

static COLLECTOR: OnceLock<Collector> = OnceLock::new();
static TALLY: Mutex<Tally> = Mutex::new(Tally::new());
/// Held while saving. Once true, the process is exiting and CUPTI may be gone.
static FINISHED: Mutex<bool> = Mutex::new(false);

/// The driver calls this from `cuInit`. The program runs on, whatever fails here.
#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> c_int {
    if let (Some(folder), None) = (env::var_os("SCRATCH_COLLECT"), COLLECTOR.get()) {
        // Process numbers are used again, so they do not suffice.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let file = Path::new(&folder).join(format!("{}-{now}.tally", process::id()));
        match start(&file) {
            Ok(()) => replace(&file, b""),
            Err(cause) => replace(&file, format!("failed\t{cause}\n").as_bytes()),
        }
    }
    1
}

fn start(file: &Path) -> Result<(), String> {
    let libraries = env::var_os("SCRATCH_CUPTI").unwrap_or_default();
    let libraries: Vec<_> =
        env::split_paths(&libraries).flat_map(|path| CString::new(path.into_os_string().into_vec())).collect();
    let cupti = Cupti::load(&libraries)?;
    let cupti = &COLLECTOR.get_or_init(|| Collector { cupti, file: file.into(), process: process::id() }).cupti;
    let mut subscriber = ptr::null_mut();
    unsafe {
        cupti.check((cupti.subscribe)(&mut subscriber, called, ptr::null_mut()))?;
        cupti.check((cupti.enable_callback)(1, subscriber, cupti::DOMAIN_RESOURCE, cupti::MODULE_LOADED))?;
        for domain in [cupti::DOMAIN_DRIVER, cupti::DOMAIN_RUNTIME] {
            cupti.check((cupti.enable_domain)(1, subscriber, domain))?;
        }
        cupti.check((cupti.register)(buffer_requested, buffer_completed))?;
        for kind in [cupti::KIND_DEVICE, cupti::KIND_CONCURRENT_KERNEL] {
            cupti.check((cupti.enable)(kind))?;
        }
        cupti::atexit(finish);
    }
    let saving = || {
        loop {
            thread::sleep(SAVING_PERIOD);
            save(false);
        }
    };
    thread::Builder::new().name("scratch".into()).spawn(saving).map(drop).map_err(|error| error.to_string())
}

extern "C" fn finish() {
    save(true);
}

fn save(is_last: bool) {
    let Some(collector) = COLLECTOR.get() else { return };
    if collector.process != process::id() {
        return;
    }
    let mut finished = lock(&FINISHED);
    if !*finished {
        *finished = is_last;
        unsafe { (collector.cupti.flush)(if is_last { cupti::FLUSH_FORCED } else { 0 }) };
        let lines = lock(&TALLY).to_string() + if is_last { "finished\n" } else { "" };
        replace(&collector.file, lines.as_bytes());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The file appears whole or not at all. The reader notices what is missing.
fn replace(file: &Path, bytes: &[u8]) {
    let partial = file.with_extension(format!("{:?}", thread::current().id()));
    let _ = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, file));
}

unsafe extern "C" fn buffer_requested(buffer: *mut *mut u8, size: *mut usize, most_records: *mut usize) {
    unsafe { (*buffer, *size, *most_records) = (alloc(BUFFER), BUFFER.size(), 0) };
}

unsafe extern "C" fn buffer_completed(context: *mut c_void, stream: u32, buffer: *mut u8, _: usize, valid: usize) {
    let Some(Collector { cupti, .. }) = COLLECTOR.get() else { return };
    let (mut record, mut dropped) = (ptr::null(), 0);
    unsafe {
        while (cupti.next_record)(buffer, valid, &mut record) == 0 {
            count(record);
        }
        (cupti.dropped_records)(context, stream, &mut dropped);
        dealloc(buffer, BUFFER);
    }
    lock(&TALLY).lost += dropped as u64;
}

/// A record starts with its kind.
unsafe fn count(record: *const u32) {
    let mut tally = lock(&TALLY);
    match unsafe { *record } {
        cupti::KIND_CONCURRENT_KERNEL => {
            let kernel = unsafe { &*record.cast::<cupti::Kernel>() };
            let cupti::Kernel { device, block, registers, static_shared, start, end, .. } = *kernel;
            if start == 0 || end < start {
                tally.lost += 1;
                return;
            }
            let blocks = kernel.grid.iter().fold(1, |product: u64, &size| product.saturating_mul(size.into()));
            let shape = Shape { device, block, registers, static_shared };
            tally.add(unsafe { text(kernel.name) }, shape, end - start, blocks, kernel.dynamic_shared);
        }
        cupti::KIND_DEVICE => {
            let device = unsafe { &*record.cast::<cupti::Device>() };
            tally.devices.insert(device.id, (device.capability, unsafe { text(device.name) }.into()));
        }
        _ => {}
    }
}

unsafe extern "C" fn called(_: *mut c_void, domain: u32, _: u32, data: *const c_void) {
    if domain == cupti::DOMAIN_RESOURCE {
        if let Some(module) = unsafe { (*data.cast::<cupti::Resource>()).module.as_ref() }
            && !module.cubin.is_null()
        {
            save_cubin(unsafe { slice::from_raw_parts(module.cubin, module.size) });
        }
        return;
    }
    // Many programs ignore CUDA's errors, and a kernel that faults or is refused would then look fast.
    let call = unsafe { &*data.cast::<cupti::Call>() };
    if call.site == cupti::API_EXIT
        && let Some(&result) = unsafe { call.result.as_ref() }
        && result != 0
    {
        let function = unsafe { text(call.function) }.to_string_lossy();
        let is_fault = (700..=720).contains(&result)
            && ["Synchronize", "Memcpy", "Free", "Query"].iter().any(|word| function.contains(word));
        if is_fault || function.contains("Launch") {
            lock(&TALLY).errors.insert(result);
        }
    }
}

fn save_cubin(cubin: &[u8]) {
    let Some(collector) = COLLECTOR.get() else { return };
    let mut hasher = DefaultHasher::new();
    hasher.write(cubin);
    replace(&collector.file.with_file_name(format!("{:016x}.cubin", hasher.finish())), cubin);
}
