//! Repairs, optimises and emits one module.

use super::check::{check_name, load_usable};
use super::{Error, ErrorKind, Input, Level, Settings, on_large_stack, read::read};
use crate::llvm::{self, Context, Machine, Module};
use crate::options::Options;
use crate::pipeline::Session;
use crate::report::Report;
use crate::target::{self, Descriptor};
use crate::text::{printable, shortened};

/// What to produce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// LLVM IR text.
    Ir,
    Bitcode,
    /// AMDGPU assembly, PTX or SPIR-V text.
    Assembly,
    /// An ELF object or a SPIR-V binary. NVPTX has none.
    Object,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    pub bytes: Vec<u8>,
    /// Where each private object ended up.
    pub report: Report,
    pub warnings: Vec<String>,
}

/// Repairs `input`, runs LLVM's standard pipeline with placement in it, and emits the result.
pub fn compile(input: Input, emit: Emit, settings: &Settings) -> Result<Compiled, Error> {
    on_large_stack(|| {
        let context = Context::new();
        let mut job = Job::start(&context, input, settings)?;
        if matches!(emit, Emit::Assembly | Emit::Object) {
            job.aim_at_back_end()?;
        }
        let report = job.optimize()?;
        let bytes = job.emit(emit)?;
        Ok(Compiled { bytes, report, warnings: context.take_warnings().iter().map(|text| printable(text)).collect() })
    })
}

/// A module on its way through the compiler.
pub(super) struct Job<'a> {
    name: &'a str,
    pub module: Module<'a>,
    pub target: Descriptor,
    pub processor: String,
    /// Absent if this LLVM has no back end for the module.
    machine: Option<Machine>,
    options: Options,
    level: Level,
}

impl<'a> Job<'a> {
    pub fn start(context: &'a Context, input: Input<'a>, settings: &Settings) -> Result<Self, Error> {
        let options = settings.options.clone().or(Options::from_environment()?);
        let named = options.target.as_deref().map(load_usable).transpose()?;
        let module = read(context, input, named.as_ref())?;
        let first = |key| module.function_attributes(key).next();
        let (triple, processor) = (module.triple(), first("target-cpu"));
        let target = target::choose(&triple, processor.as_deref(), &settings.options, &options)?.descriptor;
        let processor = processor.unwrap_or_else(|| target.processor.clone());
        // LLVM would only warn, and compile for some other processor.
        check_name("processor", &processor, &llvm::processors(&triple), &triple)
            .map_err(|problem| Error::new(ErrorKind::Settings, format!("{}: {problem}", input.name)))?;

        // NVPTX takes its PTX version from here and not from the functions. A descriptor's features may be too old
        // for a processor other than its own.
        let features = [
            (processor == target.processor).then(|| target.features.clone()),
            first("target-features").filter(|_| !target.triple.is_empty()),
        ];
        let features: Vec<_> = features.into_iter().flatten().filter(|list| !list.is_empty()).collect();
        llvm::now_doing(&format!("while setting up the back end for {}", input.name));
        let machine = Machine::new(&triple, &processor, &features.join(","), settings.level as u8);
        let (options, level) = (settings.options.clone(), settings.level);
        Ok(Self { name: input.name, module, target, processor, machine, options, level })
    }

    pub fn has_back_end(&self) -> bool {
        self.machine.is_some() && !emits_vgpr_space(&self.target)
    }

    /// The back end always uses its own data layout, so the passes before it must use that one too.
    pub fn aim_at_back_end(&mut self) -> Result<(), Error> {
        let machine = self.machine.as_ref().filter(|_| self.has_back_end()).ok_or_else(|| self.no_back_end())?;
        self.module.adopt_data_layout(machine);
        Ok(())
    }

    pub fn optimize(&mut self) -> Result<Report, Error> {
        let name = self.name;
        let session =
            Session { options: self.options.clone(), target: Some(self.target.clone()), ..Session::default() };
        let invalid = |findings: String| format!("{name}: invalid IR: {}", first_finding(&findings));

        // Input may be invalid in the ways that repair mends, so only the verdict after repair counts.
        llvm::now_doing(&format!("while verifying {name}"));
        if let Err(findings) = self.verify() {
            llvm::now_doing(&format!("while repairing {}", invalid(findings)));
            self.run("scratch-repair", &session)?;
            self.verify().map_err(|findings| Error::new(ErrorKind::Input, invalid(findings)))?;
        }
        llvm::now_doing(&format!("while optimising {name}"));
        self.run(&format!("default<{:?}>", self.level), &session)?;
        self.verify().map_err(|findings| {
            let finding = first_finding(&findings);
            self.failure(&format!("internal error, please report it: the passes made invalid IR: {finding}"))
        })?;
        Ok(session.report.into_inner())
    }

    pub fn emit(self, emit: Emit) -> Result<Vec<u8>, Error> {
        llvm::now_doing(&format!("while generating code for {}", self.name));
        match (emit, &self.machine) {
            (Emit::Ir, _) => Ok(self.module.text().into_bytes()),
            (Emit::Bitcode, _) => Ok(self.module.bitcode()),
            (_, None) => Err(self.no_back_end()),
            (_, Some(machine)) => {
                let (name, triple) = (self.name, self.module.triple());
                let code = self.module.generate(machine, emit == Emit::Object);
                code.map_err(|cause| compilation_error(name, &cause))?.ok_or_else(|| {
                    let message = format!("LLVM writes no object files for {triple}; emit assembly and assemble that");
                    Error::new(ErrorKind::Settings, message)
                })
            }
        }
    }

    fn verify(&mut self) -> Result<(), String> {
        let Err(findings) = self.module.verify() else { return Ok(()) };
        let Some(space) = self.target.address_spaces.vgpr.filter(|_| emits_vgpr_space(&self.target)) else {
            return Err(findings);
        };
        // This LLVM's verifier does not know the VGPR address space yet. Each finding is a sentence, then the alloca.
        let (mut lines, mut others) = (findings.lines().peekable(), String::new());
        while let Some(line) = lines.next() {
            let in_space = |alloca: &&str| alloca.contains(&format!(", addrspace({space})"));
            if !line.starts_with("alloca on amdgpu must be in") || lines.next_if(in_space).is_none() {
                others.extend([line, "\n"]);
            }
        }
        if others.is_empty() { Ok(()) } else { Err(others) }
    }

    fn run(&mut self, pipeline: &str, session: &Session) -> Result<(), Error> {
        self.module.run(pipeline, self.machine.as_ref(), session).map_err(|cause| self.failure(&cause))
    }

    fn failure(&self, cause: &str) -> Error {
        compilation_error(self.name, cause)
    }

    fn no_back_end(&self) -> Error {
        let what = match self.machine {
            Some(_) => "the VGPR address space, which registers.vgpr-space asks for".to_owned(),
            None => format!("{:?}", shortened(&self.module.triple(), 100)),
        };
        Error::new(ErrorKind::Settings, format!("this LLVM has no back end for {what}; emit IR or bitcode"))
    }
}

pub(super) fn emits_vgpr_space(target: &Descriptor) -> bool {
    target.registers.as_ref().is_some_and(|registers| registers.vgpr_space)
}

fn compilation_error(name: &str, causes: &str) -> Error {
    const SHOWN: usize = 20;
    let mut lines: Vec<_> = causes.lines().take(SHOWN).map(|line| shortened(line, 500)).collect();
    if let more @ 1.. = causes.lines().count().saturating_sub(SHOWN) {
        lines.push(format!("and {more} more"));
    }
    Error::new(ErrorKind::Compilation, format!("{name}: {}", lines.join("\n  ")))
}

/// The verifier prints a sentence, then the values concerned.
fn first_finding(findings: &str) -> String {
    let mut lines = findings.lines();
    let sentence = lines.next().into_iter();
    let values = lines.take_while(|line| !line.starts_with(char::is_uppercase)).take(2);
    sentence.chain(values).map(|line| shortened(line, 200)).collect::<Vec<_>>().join("\n")
}
