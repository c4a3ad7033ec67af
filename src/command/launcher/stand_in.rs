//! This program, when nvcc runs it as `ptxas`, `fatbinary` or `cicc`: it rewrites the PTX, and runs the real tool.
//!
//! The stand-ins of one nvcc share a folder. A file there is named by its purpose and a hash of its subject.

use super::compiler;
use super::ptxas_flags::PtxasFlags;
use crate::failure::{Failure, Result, tell};
use crate::files::{self, Source};
use crate::{ptx, tools};
use scratch_planner::options::Options;
use scratch_ptx::{Optimized, Settings};
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The variables by which the launcher tells its stand-ins of their folder, of the real ptxas, and that code for sm_90
/// may be built for sm_90a.
pub const FOLDER: &str = "SCRATCH_NVCC_FOLDER";
pub const PTXAS: &str = "SCRATCH_NVCC_PTXAS";
pub const MAY_SPECIALIZE: &str = "SCRATCH_NVCC_MAY_SPECIALIZE";

/// Makes `program` answer to the name `tool` in `folder`. Links work even where no program may be run from.
pub fn install(folder: &Path, tool: &str, real: &Path, program: &Path) -> std::io::Result<()> {
    symlink(program, folder.join(tool))?;
    symlink(real, folder.join(tool).with_extension("real"))
}

/// Writes a script to stand before the link for `tool`. Most PTX has no local memory, and `grep` finds that out in a
/// fraction of the time that Python or LLVM takes to load.
pub fn install_shortcut(shortcuts: &Path, tool: &str) -> std::io::Result<()> {
    let script = format!(
        r#"#!/bin/sh
for word in "$@"; do
  case $word in *.ptx) grep -qsF .local "${{word##*,file=}}"; [ $? = 1 ] || exec "${FOLDER}/{tool}" "$@" ;; esac
done
for marker in "${FOLDER}"/specialized-*; do [ -e "$marker" ] && exec "${FOLDER}/{tool}" "$@"; done
exec "$(readlink "${FOLDER}/{tool}.real")" "$@"
"#
    );
    fs::create_dir_all(shortcuts)?;
    fs::File::options()
        .write(true)
        .create_new(true)
        .mode(0o700)
        .open(shortcuts.join(tool))?
        .write_all(script.as_bytes())
}

/// Says that code is compiled without placement, or fails if `deny` would thereby pass unseen.
pub fn pass_over(options: &Options, severity: &str, cause: &str) -> Result {
    if options.deny == Some(true) {
        return Err(Failure::new(format!("{cause}, so scratch cannot look at the code, as deny asks")));
    }
    tell(&format!("scratch: {severity}"), &format!("{cause}, so the code is compiled unchanged"));
    Ok(())
}

/// Returns nothing unless `words` start with the name of a tool that the launcher has replaced.
pub fn run(words: &[OsString]) -> Option<Result<u8>> {
    let (folder, tool) = (PathBuf::from(env::var_os(FOLDER)?), compiler::name(Path::new(words.first()?)));
    let real = fs::read_link(folder.join(tool).with_extension("real")).ok()?;
    let arguments = words[1..].iter().map(|word| word.to_str().map(str::to_owned)).collect::<Option<Vec<_>>>();
    Some(Options::from_environment().map_err(Failure::from).and_then(|options| {
        let Some(arguments) = arguments else {
            pass_over(&options, "warning", "a file's name is not UTF-8")?;
            return Err(tools::exec(Command::new(real).args(&words[1..])));
        };
        let stand_in = StandIn { folder, real, options, ptxas: env::var_os(PTXAS).map(PathBuf::from) };
        match tool {
            "ptxas" => stand_in.ptxas(&arguments),
            "fatbinary" => stand_in.fatbinary(arguments),
            _ => stand_in.cicc(arguments),
        }
    }))
}

/// The file, if the argument of fatbinary embeds PTX.
pub fn ptx_image(argument: &str) -> Option<&str> {
    let is_ptx = argument.starts_with("--image3=kind=ptx,") || argument.starts_with("--image=profile=compute_");
    if is_ptx { Some(argument.split_once(",file=")?.1) } else { None }
}

struct StandIn {
    folder: PathBuf,
    real: PathBuf,
    ptxas: Option<PathBuf>,
    options: Options,
}

impl StandIn {
    fn ptxas(&self, arguments: &[String]) -> Result<u8> {
        let untouched = || tools::exec(Command::new(&self.real).args(arguments));
        let mut flags = PtxasFlags::parse(arguments);
        // With no output, nvcc only has the PTX checked.
        let (Some(input), Some(output), Some(processor)) =
            &(flags.input.clone(), flags.output.clone(), flags.processor.clone())
        else {
            return Err(untouched());
        };
        let may_specialize = env::var_os(MAY_SPECIALIZE).is_some() && flags.specialize();
        let assembler = flags.assembler(&self.real);
        let settings = flags.settings(&self.options, Some(&assembler));
        let source = read(input)?;
        let optimized = self.optimize(&source, &settings)?;
        fs::write(self.file("assembled", input), "")?;
        let Some(optimized) = optimized else { return Err(untouched()) };
        if !optimized.needs_specific_processor && has_target(&optimized.ptx, processor) {
            files::replace(&self.file("portable", input), optimized.ptx.as_bytes())?;
        }
        if optimized.ptx.as_bytes() == source.bytes {
            return Err(untouched());
        }
        let rewritten = self.file("rewritten", output);
        fs::write(&rewritten, &optimized.ptx)?;
        let specializes = may_specialize && optimized.needs_specific_processor;
        let mut command = Command::new(&self.real);
        for argument in arguments {
            match argument.as_str() {
                "-arch=sm_90" if specializes => command.arg("-arch=sm_90a"),
                argument if argument == input => command.arg(&rewritten),
                argument => command.arg(argument),
            };
        }
        let assembled = command.output().map_err(|error| tools::cannot_run(&command, &error))?;
        if !assembled.status.success() {
            let status = tools::status(Command::new(&self.real).args(arguments))?;
            if status == 0 {
                fs::write(self.file("portable", input), &source.bytes)?;
                pass_over(&self.options, "warning", &format!("ptxas rejects {} with its objects moved", source.name))?;
            }
            return Ok(status);
        }
        if specializes {
            fs::write(self.file("specialized", output), "")?;
        }
        files::print(assembled.stdout)?;
        std::io::stderr().write_all(&assembled.stderr)?;
        Ok(0)
    }

    fn fatbinary(&self, mut arguments: Vec<String>) -> Result<u8> {
        // The flags that the driver will give its own ptxas.
        let line = arguments.iter().find_map(|argument| shlex::split(argument.strip_prefix("--cmdline=")?));
        let flags = PtxasFlags::parse(&line.unwrap_or_default());
        for argument in &mut arguments {
            if let Some(input) = ptx_image(argument) {
                let portable = self.portable(input, &flags)?;
                *argument = format!("{}{}", &argument[..argument.len() - input.len()], portable.display());
            } else if argument.split_once(",file=").is_some_and(|(_, cubin)| self.file("specialized", cubin).exists()) {
                *argument = argument.replacen("90,file=", "90a,file=", 1);
            }
        }
        Err(tools::exec(Command::new(&self.real).args(arguments)))
    }

    /// A file that holds `input` rewritten for any GPU that it ran on.
    fn portable(&self, input: &str, flags: &PtxasFlags) -> Result<PathBuf> {
        let portable = self.file("portable", input);
        if portable.exists() {
            return Ok(portable);
        }
        let assembler = self.ptxas.as_deref().map(|ptxas| flags.assembler(ptxas));
        let mut settings = flags.settings(&self.options, assembler.as_ref());
        // Where there is machine code, `deny` has judged that, and a plan was measured for that.
        if self.file("assembled", input).exists() {
            (settings.options.deny, settings.options.plan) = (Some(false), None);
        }
        let Some(optimized) = self.optimize(&read(input)?, &settings)? else { return Ok(input.into()) };
        fs::write(&portable, optimized.ptx)?;
        Ok(portable)
    }

    fn cicc(&self, mut arguments: Vec<String>) -> Result<u8> {
        let position = |flag| arguments.iter().rposition(|argument| argument == flag).map(|index| index + 1);
        let mut flags = Vec::from_iter(position("--device-c").map(|_| "--compile-only".to_owned()));
        flags.extend(position("-maxreg").and_then(|index| Some(format!("--maxrregcount={}", arguments.get(index)?))));
        let Some(output) = position("-o").and_then(|index| arguments.get_mut(index)) else {
            return Err(tools::exec(Command::new(&self.real).args(arguments)));
        };
        let original = self.file("original", output).display().to_string();
        let output = std::mem::replace(output, original.clone());
        let status = tools::status(Command::new(&self.real).args(arguments))?;
        if status == 0 {
            let flags = PtxasFlags::parse(&flags);
            let assembler = self.ptxas.as_deref().map(|ptxas| flags.assembler(ptxas));
            let source = Source { name: output.clone(), bytes: fs::read(original)? };
            let optimized = self.optimize(&source, &flags.settings(&self.options, assembler.as_ref()))?;
            files::write(
                output.as_ref(),
                optimized.as_ref().map_or(&source.bytes, |optimized| optimized.ptx.as_bytes()),
            )?;
        }
        Ok(status)
    }

    /// Nothing if the PTX is beyond us, which must not fail the build.
    fn optimize(&self, source: &Source, settings: &Settings) -> Result<Option<Optimized>> {
        let attempt = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| ptx::optimize(source, settings)));
        match attempt
            .unwrap_or_else(|_| Err(Failure::new(format!("{}: internal error, please report it", source.name))))
        {
            Ok(optimized) => {
                for warning in optimized.warnings.iter().filter(|warning| self.is_new(warning)) {
                    tell("scratch: warning", warning);
                }
                ptx::enforce_deny(source, &optimized)?;
                Ok(Some(optimized))
            }
            Err(failure) if self.is_new(&failure.message) || settings.options.deny == Some(true) => {
                pass_over(&settings.options, "warning", &failure.message).map(|()| None)
            }
            Err(_) => Ok(None),
        }
    }

    /// Whether no stand-in has said this yet.
    fn is_new(&self, message: &str) -> bool {
        fs::File::create_new(self.file("said", message)).is_ok()
    }

    fn file(&self, purpose: &str, subject: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        subject.hash(&mut hasher);
        self.folder.join(format!("{purpose}-{:x}.ptx", hasher.finish()))
    }
}

/// Named without nvcc's prefix, as in `tmpxft_000050ee_00000000-6_kernel.ptx`.
fn read(path: &str) -> Result<Source> {
    let own = compiler::name(Path::new(path)).strip_prefix("tmpxft_").and_then(|name| name.splitn(3, '_').nth(2));
    Ok(Source { name: own.unwrap_or(path).to_owned(), ..Source::read(Path::new(path))? })
}

fn has_target(ptx: &str, processor: &str) -> bool {
    let targets = ptx.lines().find_map(|line| line.strip_prefix(".target"));
    targets.is_some_and(|targets| targets.split(',').any(|target| target.trim() == processor))
}
