//! Tells a later run that a function is as placement left it. Planning it again would spend the registers and the
//! growth a second time, so the mark is a hash of all that its plan depended on.

use super::Job;
use crate::llvm::placement::{Function, Placer};
use scratch_planner::Bounds;
use xxhash_rust::xxh3::xxh3_64;

const PLACED: &str = "scratch-placed";

pub struct Marks<'a> {
    job: &'a Job<'a>,
    /// Of the descriptor and the options.
    settings: u64,
    /// Of all kernels' bounds, on which the plans of other functions depend.
    callers: u64,
}

fn hash(value: impl std::fmt::Debug) -> u64 {
    xxh3_64(format!("{value:?}").as_bytes())
}

impl<'a> Marks<'a> {
    pub fn new(job: &'a Job, placer: &Placer) -> Self {
        let mut options = job.options.clone();
        (options.target, options.deny) = (None, None);
        let kernels = placer.functions().into_iter().filter(|function| function.is_kernel());
        let bounds: Vec<_> = kernels.map(|kernel| Self::bounds(job, kernel)).collect();
        Self { job, settings: hash((job.target, options)), callers: hash(bounds) }
    }

    pub fn is_on(function: Function) -> bool {
        function.attribute(PLACED).is_some()
    }

    pub fn is_current(&self, placer: &Placer, function: Function) -> bool {
        function.attribute(PLACED).is_some_and(|left| left == self.of(placer, function))
    }

    pub fn set(&self, placer: &Placer, function: Function) {
        function.set_attribute(PLACED, &self.of(placer, function));
    }

    fn bounds(job: &Job, kernel: Function) -> Option<Bounds> {
        Some(job.launches(kernel)?.bounds)
    }

    fn of(&self, placer: &Placer, function: Function) -> String {
        let launches = if function.is_kernel() { hash(Self::bounds(self.job, function)) } else { self.callers };
        let code = (function.fingerprint(), placer.callees(function).len(), function.is_exported());
        format!("{:016x}", hash((self.settings, launches, code)))
    }
}
