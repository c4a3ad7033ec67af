//! One function, or a changed copy of it, with the facts that a plan is made from.

use super::{Function, Spot, convert};
use crate::llvm::ffi;
use scratch_planner::Plan;
use scratch_planner::facts::Facts;
use std::marker::PhantomData;

pub struct Analysis<'a> {
    raw: *mut ffi::scratch_analysis,
    findings: Findings,
    placer: PhantomData<&'a ()>,
}

/// What outlasts an analysis.
#[derive(Default)]
pub struct Findings {
    pub facts: Facts,
    /// Where to point for each variable: those of the objects, in order, and then the dissolved ones.
    pub spots: Vec<Spot>,
    /// Where the source may have the name of each variable that has none.
    pub mentions: Vec<Spot>,
    /// Whether `scratch-batch-loops` has already made the code what placement needs.
    pub is_reshaped: bool,
}

// SAFETY, for the whole block: `raw` is valid until the drop, and slices are checked to have one item an object.
impl<'a> Analysis<'a> {
    /// # Safety
    /// `raw` is a new analysis, whose placer lives for `'a`.
    pub(super) unsafe fn new(raw: *mut ffi::scratch_analysis) -> Self {
        Self { raw, findings: unsafe { convert::findings(&*ffi::scratch_analysis_facts(raw)) }, placer: PhantomData }
    }

    /// # Safety
    /// As for `new`, but `raw` may be null.
    unsafe fn changed(raw: *mut ffi::scratch_analysis) -> Option<Self> {
        (!raw.is_null()).then(|| unsafe { Self::new(raw) })
    }

    pub fn facts(&self) -> &Facts {
        &self.findings.facts
    }

    pub fn is_reshaped(&self) -> bool {
        self.findings.is_reshaped
    }

    /// A copy with the calls inlined that hide objects, or with all that can be.
    pub fn inlined(&self, growth: u32, every_call: bool) -> Option<Self> {
        unsafe { Self::changed(ffi::scratch_analysis_inlined(self.raw, growth, every_call)) }
    }

    /// A copy with the loops unrolled that index the chosen objects.
    pub fn unrolled(&self, growth: u32, chosen: &[bool]) -> Option<Self> {
        assert_eq!(chosen.len(), self.facts().objects.len());
        unsafe { Self::changed(ffi::scratch_analysis_unrolled(self.raw, growth, chosen.as_ptr())) }
    }

    pub fn has_loops_to_batch(&self) -> bool {
        unsafe { ffi::scratch_has_loops_to_batch(self.raw) }
    }

    /// A copy in which loops of run-time length do several trips at a time.
    pub fn batched(&self, growth: u32) -> Option<Self> {
        unsafe { Self::changed(ffi::scratch_analysis_batched(self.raw, growth)) }
    }

    /// Keeps LLVM's unroller off the loops over the chosen objects. Returns whether there were any.
    pub fn defer_unrolling(self, chosen: &[bool], for_batches: bool) -> bool {
        assert_eq!(chosen.len(), self.facts().objects.len());
        unsafe { ffi::scratch_defer_unrolling(self.raw, chosen.as_ptr(), for_batches) }
    }

    /// Makes the analysed copy the function's code, for a placement that follows.
    pub fn adopt(self) {
        unsafe { ffi::scratch_analysis_adopt(self.raw) }
    }

    /// Rewrites the function. Returns the handle to use from then on.
    pub fn rewrite(self, plan: &Plan) -> (Function<'a>, Findings) {
        assert_eq!(plan.placements.len(), self.facts().objects.len());
        let placements: Vec<_> = plan.placements.iter().map(|&placement| convert::placement(placement, plan)).collect();
        let (guard, guard_limit, Plan { turns, turns_grid, .. }) = (plan.guard.into(), plan.threads, plan);
        let plan = ffi::scratch_plan {
            placements: placements.as_ptr(),
            guard,
            guard_limit,
            turns: *turns,
            turns_grid: *turns_grid,
        };
        (unsafe { Function::new(ffi::scratch_analysis_apply(self.raw, plan)) }, self.into_findings())
    }

    pub fn into_findings(mut self) -> Findings {
        std::mem::take(&mut self.findings)
    }
}

impl Drop for Analysis<'_> {
    fn drop(&mut self) {
        unsafe { ffi::scratch_analysis_free(self.raw) }
    }
}
