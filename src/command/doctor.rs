//! `scratch doctor`.

use crate::failure::{Failure, Result};
use crate::installation::{Installation, Llvm};
use crate::{files, plugin_path, tools};
use scratch_planner::options::Options;
use scratch_planner::target;
use scratch_planner::text::{printable, shortened};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Ok,
    /// Some use of scratch will fail or lose detail.
    Warning,
    /// The plugin's main uses will fail.
    Error,
}

type Finding = (Verdict, String);

/// A program that can load the plugin.
struct Host {
    name: &'static str,
    version_flag: &'static str,
    /// What precedes the LLVM version in its answer.
    version_after: &'static str,
    /// The flags that load the plugin and do next to nothing, given empty input; the first takes the plugin's path.
    trial: &'static [&'static str],
    /// How grave it is to have only the wrong version.
    mismatch: Verdict,
    remedy: &'static str,
}

const HOSTS: [Host; 4] = [
    Host {
        name: "opt",
        version_flag: "--version",
        version_after: "LLVM version ",
        trial: &["-load-pass-plugin=", "-passes=scratch", "-disable-output"],
        mismatch: Verdict::Error,
        remedy: "install llvm-22",
    },
    Host {
        name: "clang",
        version_flag: "--version",
        version_after: "clang version ",
        trial: &["-fpass-plugin=", "-xc", "-S", "-emit-llvm", "-o-", "-"],
        mismatch: Verdict::Error,
        remedy: "install clang-22",
    },
    Host {
        name: "ld.lld",
        version_flag: "--version",
        version_after: "LLD ",
        trial: &[],
        mismatch: Verdict::Warning,
        remedy: "HIP needs lld-22",
    },
    Host {
        name: "rustc",
        version_flag: "-vV",
        version_after: "LLVM version: ",
        trial: &["-Zllvm-plugins=", "--crate-type=lib", "--emit=llvm-ir=-", "-"],
        mismatch: Verdict::Warning,
        remedy: "Rust kernels need a release on LLVM 22, such as 1.95",
    },
];

pub fn run(installation: &Installation) -> Result {
    let llvm = installation.llvm.map_or("without LLVM".into(), |llvm| format!("on LLVM {}", llvm.version()));
    let mut findings = vec![(Verdict::Ok, format!("scratch {} {llvm}", env!("CARGO_PKG_VERSION")))];
    findings.extend(environment());
    let cuda = |name, consequence| tool(name, tools::cuda(name, installation), consequence);
    findings.extend([
        cuda("ptxas", "NVIDIA's figures will be before ptxas; it is in the CUDA toolkit"),
        cuda("cuobjdump", "only needed to explain built CUDA code; it is in the CUDA toolkit"),
    ]);
    findings.extend(installation.llvm.iter().flat_map(|&llvm| plugin_and_hosts(installation, llvm)));

    let line = |(verdict, text): &Finding| {
        let word = match verdict {
            Verdict::Ok => "ok",
            Verdict::Warning => "warning",
            Verdict::Error => "error",
        };
        format!("{word:<8}{}\n", printable(text))
    };
    files::print(findings.iter().map(line).collect::<String>())?;
    match findings.iter().filter(|(verdict, _)| *verdict == Verdict::Error).count() {
        0 => Ok(()),
        errors => Err(Failure::new(format!("{errors} of the checks failed"))),
    }
}

fn plugin_and_hosts(installation: &Installation, llvm: &dyn Llvm) -> Vec<Finding> {
    let plugin = plugin_path::find(installation);
    let mut findings = vec![match &plugin {
        Ok(path) => (Verdict::Ok, format!("plugin: {}", path.display())),
        Err(failure) => (Verdict::Error, format!("plugin: {}", failure.message)),
    }];
    findings.extend(HOSTS.iter().flat_map(|host| host.examine(plugin.as_deref().ok(), llvm.major_version())));
    let wrapper = tools::llvm("clang-linker-wrapper", installation).ok();
    findings.extend([
        tool("clang-linker-wrapper", wrapper, "HIP objects need clang-tools-22"),
        tool("spirv-val", program("spirv-val"), "only needed to validate SPIR-V output"),
    ]);
    findings
}

fn environment() -> Option<Finding> {
    let problem = match Options::from_environment() {
        Ok(options) => format!("SCRATCH_OPTIONS: {}", target::load(&options.target?).err()?),
        Err(error) => error.to_string(),
    };
    Some((Verdict::Error, problem))
}

fn program(name: &str) -> Option<PathBuf> {
    which::which(name).ok()
}

fn tool(name: &str, found: Option<PathBuf>, consequence: &str) -> Finding {
    match found {
        Some(path) => (Verdict::Ok, format!("{name}: {}", path.display())),
        None => (Verdict::Warning, format!("{name}: not found; {consequence}")),
    }
}

impl Host {
    /// Looks at the program under its plain name, and under the one with LLVM's version.
    fn examine(&self, plugin: Option<&Path>, major: u32) -> Vec<Finding> {
        let names = [self.name.to_owned(), format!("{}-{major}", self.name)];
        let found: Vec<_> = names.iter().filter_map(|name| Some((name, program(name)?))).collect();
        let found: Vec<_> = found.into_iter().map(|(name, path)| (name, self.version(&path), path)).collect();
        let fits = |version: &Option<String>| {
            version.as_ref().is_some_and(|version| version.split('.').next() == Some(&major.to_string()))
        };
        let fitting = found.iter().find(|(_, version, _)| fits(version)).map(|&(name, ..)| name);
        let findings = found.iter().map(|(name, version, path)| {
            let subject =
                format!("{name}: {} has LLVM {}", path.display(), version.as_deref().unwrap_or("of unknown version"));
            match (fits(version), fitting) {
                (true, _) => {
                    let plugin = if self.trial.is_empty() { None } else { plugin };
                    match plugin.map(|plugin| self.try_plugin(path, plugin)) {
                        None => (Verdict::Ok, subject),
                        Some(Ok(())) => (Verdict::Ok, format!("{subject}, and loads the plugin")),
                        Some(Err(cause)) => {
                            (self.mismatch, format!("{subject}, but does not load the plugin: {cause}"))
                        }
                    }
                }
                (false, Some(other)) => (Verdict::Warning, format!("{subject}, not {major}; use {other}")),
                (false, None) => (self.mismatch, format!("{subject}, not {major}; {}", self.remedy)),
            }
        });
        if found.is_empty() { vec![tool(self.name, None, self.remedy)] } else { findings.collect() }
    }

    fn version(&self, program: &Path) -> Option<String> {
        let answer = Command::new(program).arg(self.version_flag).output().ok()?.stdout;
        let answer = String::from_utf8_lossy(&answer);
        Some(shortened(answer.split_once(self.version_after)?.1.split_whitespace().next()?, 40))
    }

    fn try_plugin(&self, program: &Path, plugin: &Path) -> std::result::Result<(), String> {
        let mut load = OsString::from(self.trial[0]);
        load.push(plugin);
        let mut trial = Command::new(program);
        trial.arg(load).args(&self.trial[1..]).env("RUSTC_BOOTSTRAP", "1").env_remove("SCRATCH_OPTIONS");
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let output = trial.current_dir(&folder).stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let cause = complaint.lines().next().map_or_else(|| output.status.to_string(), |line| shortened(line, 300));
        if output.status.success() { Ok(()) } else { Err(cause) }
    }
}
