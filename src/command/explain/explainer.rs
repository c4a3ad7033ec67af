//! Explains one module, of PTX or of LLVM IR.

use crate::failure::Result;
use crate::files::Source;
use crate::installation::Installation;
use crate::launcher::ptxas_flags::PtxasFlags;
use crate::ptx;
use scratch_explain::{Code, Explanation, Outcome, compare};
use scratch_planner::options::Options;
use scratch_planner::target;
use scratch_ptx::syntax::Module;
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    pub installation: &'a Installation<'a>,
    pub options: &'a Options,
    pub level: u8,
    pub ptxas: Option<&'a Path>,
}

impl Explainer<'_> {
    pub fn ir(&self, source: &Source) -> Result<Explanation> {
        let llvm =
            self.installation.llvm_for(&format!("{} is neither PTX nor built code, and LLVM IR", source.name))?;
        llvm.explain(source, self.options, self.level, self.ptxas)
    }

    /// `flags` are those that its build gives ptxas.
    pub fn ptx(&self, source: &Source, flags: &PtxasFlags) -> Result<Explanation> {
        let text = ptx::text(source)?;
        let module = Module::parse(text).map_err(|error| ptx::failure(source, error))?;
        let assembler = self.ptxas.map(|program| {
            let mut assembler = flags.assembler(program);
            if flags.max_registers.is_none() {
                assembler.arguments.extend(ptx::assembler(program, self.options).arguments);
            }
            assembler
        });
        let mut settings = flags.settings(self.options, assembler.as_ref());
        (settings.options.deny, settings.advises) = (Some(false), true);
        let optimized = ptx::optimize(source, &settings)?;
        let target = target::load(self.options.target.as_deref().unwrap_or(&optimized.report.target))?;
        let outcome = |code: &str, report, warnings| Outcome {
            target: target.clone(),
            processor: settings.processor.as_deref().unwrap_or(module.target).to_owned(),
            block_size: self.options.block_size,
            report,
            code: Some(Code::Ptx(code.to_owned())),
            warnings,
        };
        let before = outcome(text, optimized.report.clone(), Vec::new());
        let after = outcome(&optimized.ptx, optimized.report, optimized.warnings);
        Ok(compare(&source.name, Some(&before), &after, settings.assembler))
    }
}
