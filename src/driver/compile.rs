//! Repairs, optimises and emits one module.

use super::error::Error;
use super::job::{Job, on_large_stack};
use super::settings::{Emit, Input, Settings};
use crate::llvm::Context;
use crate::report::Report;
use crate::text::printable;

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
        if job.resolved.deny == Some(true) {
            job.require_placement()?;
        }
        if matches!(emit, Emit::Assembly | Emit::Object) {
            job.aim_at_back_end()?;
        }
        let report = job.optimize()?;
        let mut warnings = std::mem::take(&mut job.warnings);
        let bytes = job.emit(emit)?;
        warnings.extend(context.take_warnings());
        Ok(Compiled { bytes, report, warnings: warnings.iter().map(|text| printable(text)).collect() })
    })
}
