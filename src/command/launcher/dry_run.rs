//! What nvcc would do, by its own account. Asking it spares us its command line, option files and profile.

use super::compiler::{self, Compiler};
use crate::failure::Result;
use crate::tools;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct DryRun {
    /// What `nvcc.profile` sets, in order.
    pub environment: Vec<(String, OsString)>,
    pub steps: Vec<Step>,
    /// The files that `-MD` writes.
    pub dependency_files: Vec<PathBuf>,
}

pub struct Step {
    /// As nvcc gives it to the shell.
    pub line: OsString,
    /// The program's name, without its folder.
    pub tool: String,
    pub arguments: Vec<String>,
}

impl DryRun {
    /// Of the command as run in `folder`, with `more` arguments. Its intermediate files would be in `temporary`.
    pub fn of(nvcc: &Compiler, more: &[&str], folder: &Path, temporary: &Path) -> Result<Self> {
        let mut command = nvcc.bare();
        command.arg("--dryrun").args(more).args(&nvcc.arguments).current_dir(folder).env("TMPDIR", temporary);
        let listing = tools::run(&mut command)?.stderr;
        let mut run = Self::default();
        for line in listing.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(b"#$ ")) {
            let text = String::from_utf8_lossy(line);
            let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if let Some((name, _)) = text.split_once('=').filter(|(name, _)| is_name(name)) {
                run.environment.push((name.to_owned(), OsStr::from_bytes(&line[name.len() + 1..]).to_owned()));
            } else if let Some(file) = line.strip_prefix(b"-- Filter Dependencies -- > ") {
                run.dependency_files.push(OsStr::from_bytes(file).into());
            } else if let Some((program, arguments)) = shlex::split(&text).unwrap_or_default().split_first() {
                let (line, tool) = (OsStr::from_bytes(line).to_owned(), compiler::name(Path::new(program)).to_owned());
                run.steps.push(Step { line, tool, arguments: arguments.to_vec() });
            }
        }
        Ok(run)
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.environment.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_os_str())
    }

    pub fn steps_of(&self, tool: &str) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| step.tool == tool)
    }

    /// Where nvcc would find one of its tools.
    pub fn find(&self, tool: &str) -> Option<PathBuf> {
        let folders = if tool == "cicc" { self.variable("CICC_PATH") } else { None }.or(self.variable("PATH"));
        which::which_in(tool, folders.map(OsStr::to_owned).or_else(|| std::env::var_os("PATH")), ".").ok()
    }

    /// Whether code for sm_90 may be built for sm_90a, which would clash with such an image of the user's own.
    pub fn may_specialize(&self) -> bool {
        !self.steps_of("ptxas").any(|step| step.has("-arch=sm_90a"))
    }

    /// The flag under which a rewrite of the PTX would be wrong or lost, if there is one.
    pub fn obstacle(&self) -> Option<&'static str> {
        let cicc_has = |flags: &[&str]| self.steps_of("cicc").any(|step| flags.iter().any(|flag| step.has(flag)));
        if cicc_has(&["-g"]) || self.steps_of("ptxas").any(|step| step.has("-g")) {
            Some("-G")
        } else if cicc_has(&["-olto", "-lto"]) {
            Some("-dlto")
        } else if cicc_has(&["--emit-optix-ir"]) {
            Some("-optix-ir")
        } else {
            None
        }
    }
}

impl Step {
    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    pub fn value_of(&self, flag: &str) -> Option<&str> {
        self.arguments.windows(2).rfind(|pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }
}
