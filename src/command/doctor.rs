//! `scratch doctor`.

use crate::failure::{Failure, Result};
use crate::hosts::{self, Host, Kind};
use crate::installation::Installation;
use crate::{files, plugin_path, tools};
use scratch_planner::options::Options;
use scratch_planner::target;
use scratch_planner::text::printable;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Ok,
    /// Some use of scratch will fail or lose detail.
    Warning,
    /// The plugin's main uses will fail.
    Error,
}

type Finding = (Verdict, String);

/// Each kind of host, how grave it is if none that is installed loads a plugin, and what to do if none is installed.
const HOSTS: [(&Kind, Verdict, &str); 4] = [
    (&hosts::OPT, Verdict::Error, "install llvm-22"),
    (&hosts::CLANG, Verdict::Error, "install clang-22"),
    (&hosts::LLD, Verdict::Warning, "HIP needs lld-22"),
    (&hosts::RUSTC, Verdict::Warning, "only needed for Rust kernels"),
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
    findings.extend(if installation.llvm.is_some() { plugin_and_hosts(installation) } else { Vec::new() });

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

fn plugin_and_hosts(installation: &Installation) -> Vec<Finding> {
    let plugin = plugin_path::find(installation);
    let mut findings = vec![match &plugin {
        Ok(path) => (Verdict::Ok, format!("plugin: {}", path.display())),
        Err(failure) => (Verdict::Error, format!("plugin: {}", failure.message)),
    }];
    findings.extend(HOSTS.iter().flat_map(|&(kind, gravity, absent)| examine(kind, gravity, absent, installation)));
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

/// Looks at a kind of host under its plain name, under each with a version, and in ROCm.
fn examine(kind: &Kind, gravity: Verdict, absent: &str, installation: &Installation) -> Vec<Finding> {
    let rocm = std::env::var("ROCM_PATH").unwrap_or("/opt/rocm".into());
    let versioned = hosts::SUPPORTED.map(|major| format!("{}-{major}", kind.name));
    let names = [kind.name.to_owned(), format!("{rocm}/llvm/bin/{}", kind.name)].into_iter().chain(versioned);
    let examined = names.filter_map(|name| {
        let path = program(&name)?;
        let host = Host::at(&path).ok_or_else(|| format!("{} does not say which LLVM it has", path.display()));
        let verdict = host.and_then(|host| {
            plugin_path::find_for(&host, installation)?;
            let tried = if host.has_trial() { ", and loads the plugin" } else { "" };
            Ok(format!("{} has LLVM {}{tried}", path.display(), host.version))
        });
        Some((name, verdict))
    });
    let examined: Vec<_> = examined.collect();
    let working = examined.iter().rfind(|(_, verdict)| verdict.is_ok()).map(|(name, _)| name);
    let findings = examined.iter().map(|(name, verdict)| match (verdict, working) {
        (Ok(text), _) => (Verdict::Ok, format!("{name}: {text}")),
        (Err(problem), Some(other)) => (Verdict::Warning, format!("{name}: use {other}, since {problem}")),
        (Err(problem), None) => (gravity, format!("{name}: {problem}")),
    });
    if examined.is_empty() { vec![tool(kind.name, None, absent)] } else { findings.collect() }
}
