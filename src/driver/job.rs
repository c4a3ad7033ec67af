//! The steps that `compile` and `explain` share.

use super::back_end::BackEnd;
use super::descriptor::{check_name, emits_vgpr_space, load_usable};
use super::error::{Error, ErrorKind};
use super::features::features;
use super::read::read;
use super::settings::{Emit, Input, Level, Settings};
use crate::llvm::{self, Context, Machine, Module};
use crate::options::Options;
use crate::pipeline::Session;
use crate::report::Report;
use crate::target::{self, Descriptor};
use crate::text::shortened;

/// A module on its way through the compiler.
pub struct Job<'a> {
    name: &'a str,
    pub module: Module<'a>,
    pub target: Descriptor,
    pub processor: String,
    /// The caller's options, and the environment's.
    pub resolved: Options,
    pub warnings: Vec<String>,
    /// Absent if this LLVM has no back end for the module.
    machine: Option<Machine>,
    options: Options,
    level: Level,
    back_end: BackEnd,
}

impl<'a> Job<'a> {
    pub fn start(context: &'a Context, input: Input<'a>, settings: &Settings) -> Result<Self, Error> {
        let options = settings.options.clone().or(Options::from_environment()?);
        let named = options.target.as_deref().map(load_usable).transpose()?;
        let mut module = read(context, input, settings.back_end.triple.clone(), named.as_ref())?;
        settings.back_end.apply(input.name, &mut module)?;
        let (triple, own_processor) = (module.triple(), module.function_attributes("target-cpu").next());
        let target = target::choose(&triple, own_processor.as_deref(), &settings.options, &options)?.descriptor;
        let processor =
            own_processor.or(settings.back_end.processor.clone()).unwrap_or_else(|| target.processor.clone());
        // LLVM would only warn, and compile for some other processor.
        check_name("processor", &processor, &llvm::processors(&triple), &triple)
            .map_err(|problem| Error::new(ErrorKind::Settings, format!("{}: {problem}", input.name)))?;

        let mut warnings = Vec::new();
        let is_for_one_processor = !target.processor.is_empty() && target.name != target.architecture();
        if named.is_some() && is_for_one_processor && !target.serves(&processor) {
            warnings.push(format!(
                "{} is for {processor}, and so is the output, but target {} is for {}; give the front end the \
                 processor that you want",
                input.name, target.name, target.processor
            ));
        }
        llvm::now_doing(&format!("while setting up the back end for {}", input.name));
        let features = features(&module, &target, &processor, &mut warnings);
        let machine = Machine::new(&triple, &processor, &features, settings.level as u8);
        let (resolved, options, level) = (options, settings.options.clone(), settings.level);
        let back_end = settings.back_end.clone();
        Ok(Self { name: input.name, module, target, processor, resolved, warnings, machine, options, level, back_end })
    }

    /// Fails if placement would pass over the module, so that finding no scratch would mean nothing.
    pub fn require_placement(&self) -> Result<(), Error> {
        if self.target.passes.promote {
            return Ok(());
        }
        let message = format!(
            "{}: cannot tell what uses scratch: the module is for {:?}, and its target, {}, places nothing; \
             `scratch target list` shows the GPUs, and --target names another",
            self.name,
            shortened(&self.module.triple(), 100),
            self.target.name
        );
        Err(Error::new(ErrorKind::Settings, message))
    }

    pub fn has_back_end(&self) -> bool {
        self.machine.is_some() && !emits_vgpr_space(&self.target)
    }

    /// The back end always uses its own data layout, so the passes before it must use that one too. They must also
    /// see the library functions that the code calls.
    pub fn aim_at_back_end(&mut self) -> Result<(), Error> {
        let (Some(machine), true) = (&self.machine, self.has_back_end()) else { return Err(self.no_back_end()) };
        self.module.adopt_data_layout(machine);
        self.warnings.extend(self.back_end.link_libdevice(self.name, &mut self.module)?);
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
        let (Some(space), true) = (self.target.address_spaces.vgpr, emits_vgpr_space(&self.target)) else {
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

/// Runs `work` on a stack that is deep enough for LLVM's recursion, whatever the caller's thread has.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    const STACK_BYTES: usize = 64 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Error::new(ErrorKind::Compilation, format!("no thread: {error}")))?;
        let panicked = |_| Err(Error::new(ErrorKind::Compilation, "internal error; please report it with this input"));
        thread.join().unwrap_or_else(panicked)
    })
}
