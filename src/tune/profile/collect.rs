//! Attaches the collector to a command, and sums what each process's collector leaves behind.

use super::{Gpu, Kernel, Launches, Profile, cubin, cuda};
use crate::{Error, Result, at, files_in, show, temporary_folder};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

const COLLECTOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/collector.so"));

pub struct Collection {
    folder: tempfile::TempDir,
    /// The places to try, as in `PATH`.
    cupti: OsString,
}

impl Collection {
    pub fn new(cupti: Option<&Path>) -> Result<Self> {
        cuda::driver()?;
        let cupti = std::env::join_paths(cuda::cupti(cupti)?).map_err(|error| Error(format!("CUPTI's {error}")))?;
        let collection = Self { folder: temporary_folder()?, cupti };
        fs::write(collection.collector(), COLLECTOR).map_err(at(&collection.collector()))?;
        // SAFETY: the collector does nothing until the driver calls it.
        unsafe { libloading::Library::new(collection.collector()) }.map_err(|error| {
            Error(format!("the collector does not load ({error}); set TMPDIR to a folder where programs may run"))
        })?;
        Ok(collection)
    }

    fn collector(&self) -> PathBuf {
        self.folder.path().join("libscratch-collector.so")
    }

    fn results(&self) -> PathBuf {
        self.folder.path().join("results")
    }

    /// Forgets any earlier run.
    pub fn attach<'a>(&self, command: &'a mut Command) -> Result<&'a mut Command> {
        let results = self.results();
        let _ = fs::remove_dir_all(&results);
        fs::create_dir(&results).map_err(at(&results))?;
        command.env("CUDA_INJECTION64_PATH", self.collector());
        Ok(command.env("SCRATCH_COLLECT", results).env("SCRATCH_CUPTI", &self.cupti))
    }

    pub fn read(&self) -> Result<Profile> {
        let tallies = files_in(&self.results(), "tally")?;
        if tallies.is_empty() {
            return Err(cuda::silence());
        }
        let (mut profile, mut kernels) = (Profile::default(), BTreeMap::new());
        for path in tallies {
            add_process(&fs::read_to_string(&path).map_err(at(&path))?, &mut profile, &mut kernels)?;
        }
        add_cubins(&files_in(&self.results(), "cubin")?, &mut kernels)?;
        profile.kernels = kernels.into_values().collect();
        profile.kernels.sort_by_key(|kernel| Reverse(kernel.nanoseconds));
        let total = profile.nanoseconds().max(1) as f64;
        for kernel in &mut profile.kernels {
            kernel.share = kernel.nanoseconds as f64 / total;
            kernel.blocks.sort_by_key(|launches| Reverse(launches.nanoseconds));
        }
        Ok(profile)
    }
}

fn add_process(tally: &str, profile: &mut Profile, kernels: &mut BTreeMap<String, Kernel>) -> Result<()> {
    let (mut devices, mut is_finished) = (BTreeMap::new(), false);
    for line in tally.lines() {
        let mut fields = line.splitn(3, '\t');
        let [word, values, name] = std::array::from_fn(|_| fields.next().unwrap_or_default());
        let numbers: Vec<u64> = values.split(' ').flat_map(str::parse).collect();
        match (word, &numbers[..]) {
            ("failed", _) if values.is_empty() => return Err(Error(cuda::NO_CUPTI.into())),
            ("failed", _) => {
                let advice = "it must suit the driver, and no other profiler may be attached; --cupti names another";
                return Err(Error(format!("CUPTI did not start: {values}; {advice}")));
            }
            ("device", &[id, major, minor]) => {
                devices.insert(id, Gpu { name: name.into(), capability: (10 * major + minor) as u32 });
            }
            ("kernel", &[device, x, y, z, registers, shared, launches, nanoseconds, fewest, most, least, largest]) => {
                profile.gpus.extend(devices.get(&device).cloned());
                let named = || Kernel { symbol: name.into(), name: show::demangled(name), ..Kernel::default() };
                let kernel = kernels.entry(name.into()).or_insert_with(named);
                kernel.registers = kernel.registers.max(registers as u32);
                kernel.static_shared_bytes = kernel.static_shared_bytes.max(shared as u32);
                let (block, grid) = ([x, y, z].map(|size| size as u32), [fewest, most]);
                kernel.add(Launches { block, launches, nanoseconds, grid, dynamic_shared_bytes: [least, largest] });
            }
            ("error", &[code]) => profile.errors.extend([code as u32]),
            ("lost", &[launches]) => profile.lost_launches += launches,
            ("finished", _) => is_finished = true,
            _ => return Err(Error(format!("the collector wrote {line:?}, which makes no sense"))),
        }
    }
    profile.unfinished_processes += u32::from(!is_finished);
    Ok(())
}

fn add_cubins(paths: &[PathBuf], kernels: &mut BTreeMap<String, Kernel>) -> Result<()> {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let mut versions: BTreeMap<String, BTreeSet<u64>> = BTreeMap::new();
    for path in paths {
        let cubin = fs::read(path).map_err(at(path))?;
        for (symbol, function) in cubin::functions(&cubin).unwrap_or_default() {
            if let Some(kernel) = kernels.get_mut(symbol) {
                let versions = versions.entry(symbol.into()).or_default();
                versions.insert(hasher.hash_one(function.code));
                kernel.code = Some(format!("{:016x}", hasher.hash_one(versions)));
                kernel.stack_bytes = kernel.stack_bytes.max(Some(function.stack_bytes));
            }
        }
    }
    Ok(())
}

impl Kernel {
    fn add(&mut self, more: Launches) {
        self.launches += more.launches;
        self.nanoseconds += more.nanoseconds;
        let Some(sum) = self.blocks.iter_mut().find(|launches| launches.block == more.block) else {
            return self.blocks.push(more);
        };
        let span = |a: [u64; 2], b: [u64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        sum.launches += more.launches;
        sum.nanoseconds += more.nanoseconds;
        sum.grid = span(sum.grid, more.grid);
        sum.dynamic_shared_bytes = span(sum.dynamic_shared_bytes, more.dynamic_shared_bytes);
    }
}
