//! `scratch compile`.

use crate::failure::{Failure, Result, tell};
use crate::files::{self, Source};
use crate::flags::{Flags, Level};
use crate::format::Format;
use crate::installation::{Emit, Installation};
use crate::launcher::ptxas_flags::PtxasFlags;
use crate::llc::{self, BackEnd};
use crate::{ptx, tools};
use clap::ValueEnum;
use scratch_planner::options::Options;
use scratch_ptx::syntax::Module;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct Arguments {
    /// PTX, LLVM IR text or bitcode; - is standard input
    input: PathBuf,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// What to write [default: by the output's extension, else asm]
    #[arg(long, visible_alias = "filetype", value_name = "KIND", ignore_case = true)]
    emit: Option<Kind>,
    /// The ptxas that checks PTX and writes cubins [default: from PATH, else the CUDA toolkit's]
    #[arg(long, value_name = "FILE")]
    ptxas: Option<PathBuf>,
    #[command(flatten)]
    level: Level,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    back_end: BackEnd,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Ll,
    Bc,
    Asm,
    Obj,
    Ptx,
    Cubin,
    Hsaco,
    Spv,
}

pub fn run(arguments: &Arguments, installation: &Installation) -> Result {
    let Arguments { input, output, .. } = arguments;
    let options = arguments.flags.options()?;
    let kind = arguments.emit.map_or_else(|| kind_of(output), Ok)?;
    let is_binary = !matches!(kind, Kind::Ll | Kind::Asm | Kind::Ptx);
    if is_binary && files::is_standard_stream(output) && std::io::stdout().is_terminal() {
        return Err(Failure::usage("binary output would go to the terminal; name a file with -o"));
    }
    if files::are_the_same(input, output) {
        return Err(Failure::usage(format!("{} is the input too; name another file with -o", output.display())));
    }
    let ptxas = tools::ptxas(arguments.ptxas.as_deref(), installation)?;
    let source = Source::read(input)?;
    let emit = match kind {
        Kind::Ll => Emit::Ir,
        Kind::Bc => Emit::Bitcode,
        Kind::Asm | Kind::Ptx | Kind::Cubin => Emit::Assembly,
        Kind::Obj | Kind::Hsaco | Kind::Spv => Emit::Object,
    };
    let (code, warnings) = match Format::of(&source.bytes) {
        Format::Ptx if !matches!(emit, Emit::Assembly) => {
            return Err(Failure::usage(format!(
                "{} is PTX, from which only PTX or a cubin can be written",
                source.name
            )));
        }
        Format::Ptx if arguments.back_end.is_given() => {
            return Err(Failure::usage(format!("{} is PTX, and llc's flags are for LLVM IR", source.name)));
        }
        Format::Ptx => {
            let assembler = ptxas.as_deref().map(|ptxas| ptx::assembler(ptxas, &options));
            let optimized = ptx::optimize(&source, &PtxasFlags::default().settings(&options, assembler.as_ref()))?;
            ptx::enforce_deny(&source, &optimized)?;
            (optimized.ptx.into_bytes(), optimized.warnings)
        }
        Format::Other => {
            let llvm = installation.llvm_for(&format!("{} is not PTX, and LLVM IR", source.name))?;
            let mut back_end = arguments.back_end.clone();
            back_end.libdevice = back_end.libdevice.or_else(|| llc::libdevice_beside(ptxas.as_ref()?));
            llvm.compile(&source, emit, &options, arguments.level.level, &back_end)?
        }
        _ => {
            return Err(Failure::new(format!(
                "{}: neither LLVM IR text nor bitcode nor PTX, but built code",
                source.name
            )));
        }
    };
    for warning in &warnings {
        tell("warning", warning);
    }
    let require = |format, what: &str| {
        if Format::of(&code) == format {
            return Ok(());
        }
        Err(Failure::usage(format!("{} is not for {what}; name another kind of output", source.name)))
    };
    match kind {
        Kind::Ptx | Kind::Cubin => require(Format::Ptx, "an NVIDIA GPU, as PTX and cubins are")?,
        Kind::Hsaco => require(Format::CodeObject, "an AMD GPU, as an hsaco is")?,
        Kind::Spv => require(Format::SpirV, "SPIR-V")?,
        _ => {}
    }
    let bytes = match kind {
        Kind::Cubin => assemble(&code, ptxas, &options)?,
        Kind::Hsaco => {
            let mut linker = Command::new(tools::llvm("ld.lld", installation)?);
            tools::convert(linker.args(["-shared", "--no-undefined"]), "module.o", &code)?
        }
        _ => code,
    };
    files::write(output, &bytes)
}

fn kind_of(output: &Path) -> Result<Kind> {
    Ok(match output.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "o" | "obj" => Kind::Obj,
        "co" => Kind::Hsaco,
        extension @ ("fatbin" | "so" | "a") => {
            return Err(Failure::usage(format!(
                "cannot write a .{extension} file; `scratch nvcc` and `scratch clang++` can"
            )));
        }
        extension => Kind::from_str(extension, false).unwrap_or(Kind::Asm),
    })
}

/// Code that calls outside itself comes out relocatable, for nvlink.
fn assemble(ptx: &[u8], ptxas: Option<PathBuf>, options: &Options) -> Result<Vec<u8>> {
    let missing = || Failure::new("a cubin needs ptxas, from the CUDA toolkit; name one with --ptxas, or write PTX");
    let text = String::from_utf8_lossy(ptx);
    let module = Module::parse(&text).map_err(|error| Failure::new(error.to_string()))?;
    let mut command = Command::new(ptxas.ok_or_else(missing)?);
    command.arg(format!("--gpu-name={}", module.target));
    command.args(options.max_registers.map(|limit| format!("--maxrregcount={limit}")));
    command.args(scratch_ptx::ptxas::needs_linking(&module).then_some("--compile-only"));
    tools::convert(&mut command, "module.ptx", text.trim_start_matches('\u{feff}').as_bytes())
}
