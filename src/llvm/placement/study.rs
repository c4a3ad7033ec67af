//! One function, or a draft of it, with the facts that a plan is made from.

use super::{Function, Spot};
use crate::llvm::ffi;
use crate::plan::{Facts, Object, Plan, Variable};
use std::marker::PhantomData;

pub struct Study<'a> {
    raw: *mut ffi::scratch_study,
    facts: Facts,
    placer: PhantomData<&'a ()>,
}

// SAFETY, for the whole block: `raw` is valid until the drop, and slices are checked to have one item an object.
impl<'a> Study<'a> {
    /// # Safety
    /// `raw` is a new study, whose placer lives for `'a`.
    pub(super) unsafe fn new(raw: *mut ffi::scratch_study) -> Self {
        Self { raw, facts: unsafe { copy_facts(&*ffi::scratch_study_facts(raw)) }, placer: PhantomData }
    }

    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// A draft with the calls inlined that hide objects, or with all that can be.
    pub fn inlined(&self, growth: u32, every_call: bool) -> Option<Self> {
        let raw = unsafe { ffi::scratch_study_inlined(self.raw, growth, every_call) };
        (!raw.is_null()).then(|| unsafe { Self::new(raw) })
    }

    /// A draft with the loops unrolled that index the chosen objects.
    pub fn unrolled(&self, growth: u32, chosen: &[bool]) -> Option<Self> {
        assert_eq!(chosen.len(), self.facts.objects.len());
        let raw = unsafe { ffi::scratch_study_unrolled(self.raw, growth, chosen.as_ptr()) };
        (!raw.is_null()).then(|| unsafe { Self::new(raw) })
    }

    /// A draft in which loops of run-time length do several trips at a time.
    pub fn batched(&self, growth: u32) -> Option<Self> {
        let raw = unsafe { ffi::scratch_study_batched(self.raw, growth) };
        (!raw.is_null()).then(|| unsafe { Self::new(raw) })
    }

    /// Reserves the loops over the chosen objects for later drafts. Returns whether there were any.
    pub fn hold_loops(self, chosen: &[bool]) -> bool {
        assert_eq!(chosen.len(), self.facts.objects.len());
        unsafe { ffi::scratch_study_hold_loops(self.raw, chosen.as_ptr()) }
    }

    /// Rewrites the function, and returns it with the facts that the placements are for.
    pub fn apply(mut self, plan: &Plan) -> (Function<'a>, Facts) {
        let Plan { placements, guard, threads, turns, .. } = plan;
        assert_eq!(placements.len(), self.facts.objects.len());
        let plan =
            ffi::scratch_plan { placements: placements.as_ptr(), guard: *guard, guard_limit: *threads, turns: *turns };
        (unsafe { Function::new(ffi::scratch_study_apply(self.raw, plan)) }, std::mem::take(&mut self.facts))
    }

    pub fn into_facts(mut self) -> Facts {
        std::mem::take(&mut self.facts)
    }
}

impl Drop for Study<'_> {
    fn drop(&mut self) {
        unsafe { ffi::scratch_study_free(self.raw) }
    }
}

unsafe fn copy_facts(raw: &ffi::scratch_facts) -> Facts {
    unsafe {
        let variables = |data, count| -> Vec<_> {
            let copy = |variable: &ffi::scratch_variable| Variable {
                name: variable.name.read().into_owned(),
                spot: Spot(variable.location),
                bytes: (variable.bytes != u64::MAX).then_some(variable.bytes),
            };
            ffi::slice(data, count).iter().map(copy).collect()
        };
        let objects = ffi::slice(raw.objects, raw.object_count).iter().map(|object| Object {
            traits: object.traits,
            variables: variables(object.variables, object.variable_count),
            accesses: ffi::slice(object.accesses, object.access_count).to_vec(),
            blocking_instruction: object.blocking_instruction.read().into_owned(),
            blocking_spot: Spot(object.blocking_location),
        });
        Facts {
            workload: raw.workload,
            direct_workload: raw.has_detour.then_some(raw.direct_workload),
            surroundings: raw.surroundings,
            objects: objects.collect(),
            dissolved: variables(raw.dissolved, raw.dissolved_count),
        }
    }
}
