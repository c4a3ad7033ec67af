//! The compilers that load the plugin, and which build of it each one needs.

use scratch_planner::text::shortened;
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The versions of LLVM that the plugin can be built for.
pub const SUPPORTED: RangeInclusive<u32> = 20..=22;

/// A kind of program that can load the plugin.
pub struct Kind {
    pub name: &'static str,
    version_flag: &'static str,
    /// What precedes the LLVM version in its answer.
    version_after: &'static str,
    /// The flags that load the plugin and do next to nothing, given empty input; the first takes the plugin's path.
    trial: &'static [&'static str],
}

pub const OPT: Kind = Kind {
    name: "opt",
    version_flag: "--version",
    version_after: "LLVM version ",
    trial: &["-load-pass-plugin=", "-passes=scratch", "-disable-output"],
};
pub const CLANG: Kind = Kind {
    name: "clang",
    version_flag: "--version",
    version_after: "clang version ",
    trial: &["-fpass-plugin=", "-xc", "-S", "-emit-llvm", "-o-", "-"],
};
pub const LLD: Kind = Kind { name: "ld.lld", version_flag: "--version", version_after: "LLD ", trial: &[] };
pub const RUSTC: Kind = Kind {
    name: "rustc",
    version_flag: "-vV",
    version_after: "LLVM version: ",
    trial: &["-Zllvm-plugins=", "--crate-type=lib", "--emit=llvm-ir=-", "-"],
};

pub struct Host {
    kind: &'static Kind,
    pub program: PathBuf,
    /// Of its LLVM, such as `21.1.8` or `22.0.0git`.
    pub version: String,
    /// Where its real program is. A wrapper such as hipcc says so.
    folder: PathBuf,
}

impl Host {
    /// Nothing if the program does not say that it has LLVM.
    pub fn at(program: &Path) -> Option<Self> {
        let name = program.file_name()?.to_string_lossy();
        let kind = [&OPT, &LLD, &RUSTC].into_iter().find(|kind| name.starts_with(kind.name)).unwrap_or(&CLANG);
        let answer = Command::new(program).arg(kind.version_flag).stdin(Stdio::null()).output().ok()?.stdout;
        let answer = String::from_utf8_lossy(&answer);
        let version = answer.split_once(kind.version_after)?.1.split(|letter: char| !is_of_version(letter)).next()?;
        let installed =
            answer.lines().find_map(|line| Some(Path::new(line.strip_prefix("InstalledDir: ")?).join("clang")));
        let real = installed.and_then(|path| path.canonicalize().ok()).or_else(|| program.canonicalize().ok())?;
        Some(Self { kind, program: program.to_owned(), version: shortened(version, 40), folder: real.parent()?.into() })
    }

    pub fn major(&self) -> u32 {
        self.version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
    }

    /// A plugin fits all releases of one major version, which are N.1, or else snapshots from before them, N.0.
    pub fn has_llvm_like(&self, version: &str) -> bool {
        self.version.split('.').take(2).eq(version.split('.').take(2))
    }

    /// Whether [`Self::load`] really tries.
    pub fn has_trial(&self) -> bool {
        !self.kind.trial.is_empty()
    }

    pub fn load(&self, plugin: &Path) -> Result<(), String> {
        let Some((flag, others)) = self.kind.trial.split_first() else { return Ok(()) };
        let mut load = OsString::from(flag);
        load.push(plugin);
        let mut trial = Command::new(&self.program);
        trial.arg(load).args(others).env("RUSTC_BOOTSTRAP", "1").env_remove("SCRATCH_OPTIONS");
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let output = trial.current_dir(&folder).stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let cause = complaint.lines().next().map_or_else(|| output.status.to_string(), |line| shortened(line, 300));
        if output.status.success() { Ok(()) } else { Err(cause) }
    }

    /// Cargo's output folder for a plugin built against this host's LLVM.
    fn build_folder(&self, cache: &Path) -> PathBuf {
        cache.join(format!("gpu-scratch/hosts/{}-llvm-{}", env!("CARGO_PKG_VERSION"), self.version))
    }

    /// Where the command in [`Self::remedy`] leaves the plugin.
    pub fn own_plugin(&self, cache: &Path) -> PathBuf {
        self.build_folder(cache).join("release/libscratch.so")
    }

    /// What to do if no plugin at hand fits.
    pub fn remedy(&self, cache: &Path) -> String {
        let (major, (oldest, newest)) = (self.major(), SUPPORTED.into_inner());
        if major < oldest {
            return format!(
                "the plugin needs LLVM {oldest} to {newest}; emit bitcode and pass it to `scratch compile`"
            );
        } else if major > newest {
            return format!(
                "the plugin needs LLVM {oldest} to {newest}; for NVIDIA, pass its PTX to `scratch compile`"
            );
        }
        let versioned = format!("llvm-config-{major}");
        let (first, config) = match which::which(self.folder.join("llvm-config")).or_else(|_| which::which(&versioned))
        {
            Ok(config) => (String::new(), config),
            Err(_) => (format!("install llvm-{major}-dev (ROCm: rocm-llvm-dev), then "), versioned.into()),
        };
        let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
        format!(
            "{first}build a plugin for it in the source of gpu-scratch: \
             LLVM_CONFIG={} cargo build --release --lib --no-default-features --target-dir {}",
            quoted(&config),
            quoted(&self.build_folder(cache))
        )
    }
}

fn is_of_version(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '.'
}
