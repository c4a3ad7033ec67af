//! Analyses functions and applies plans to them.

mod analysis;
mod convert;
mod function;
mod layout;

pub use super::ffi::scratch_remark as Remark;
pub use analysis::{Analysis, Findings};
pub use function::{Function, Spot};
pub use layout::Layout;

use super::Unit;
use super::ffi::{self, SCRATCH_NO_SPACE, scratch_text, scratch_texts};
use crate::target::Descriptor;
use scratch_planner::facts::Surroundings;

/// Placement's view of one module.
pub struct Placer<'a> {
    raw: *mut ffi::scratch_placer,
    unit: &'a Unit,
    /// What C++ borrows. The texts point into the descriptor, which lives for `'a`.
    _lent: (Box<ffi::scratch_target>, Vec<Vec<scratch_text>>),
}

// SAFETY, for the whole block: `raw` is valid until the drop, and functions belong to the unit's module.
impl<'a> Placer<'a> {
    /// Fails with the name of an intrinsic in the descriptor that cannot give what it is named for.
    pub fn new(unit: &'a Unit, target: &'a Descriptor) -> Result<Self, &'a str> {
        if let Some(shared) = &target.shared {
            let sizes = shared.block_size.iter().map(|name| (name, shared.packet_offsets.is_some()));
            let numbers = shared.thread_index.iter().chain(shared.grid_size.iter().flatten());
            for (name, pointer) in numbers.map(|name| (name, false)).chain(sizes) {
                if !unsafe { ffi::scratch_is_thread_query(unit.module(), scratch_text::new(name), pointer) } {
                    return Err(name);
                }
            }
            if let Some(name) = &shared.barrier
                && !unsafe { ffi::scratch_is_barrier(unit.module(), scratch_text::new(name)) }
            {
                return Err(name);
            }
        }
        let mut lists = Vec::new();
        let mut lend = |names: &'a [String]| {
            let texts: Vec<_> = names.iter().map(|name| scratch_text::new(name)).collect();
            let lent = scratch_texts { data: texts.as_ptr(), size: texts.len() };
            lists.push(texts);
            lent
        };
        let (spaces, shared, registers) = (&target.address_spaces, target.shared.as_ref(), target.registers.as_ref());
        let facts = Box::new(ffi::scratch_target {
            alloca_space: spaces.alloca.unwrap_or_else(|| unit.alloca_space()),
            generic_space: spaces.generic,
            shared_space: spaces.shared.unwrap_or(SCRATCH_NO_SPACE),
            constant_space: spaces.constant.unwrap_or(SCRATCH_NO_SPACE),
            argument_space: spaces.argument.unwrap_or(SCRATCH_NO_SPACE),
            vgpr_space: spaces.vgpr.unwrap_or(SCRATCH_NO_SPACE),
            vector_words: registers
                .filter(|registers| registers.other_vectors_use_scratch)
                .map_or(u32::MAX, |registers| registers.vector_words.iter().copied().max().unwrap_or(0)),
            any_vector_words: registers.map_or(0, |registers| registers.any_vector_up_to),
            banks: shared.map_or(1, |shared| shared.banks),
            batch_size: target.costs.as_ref().map_or(0, |costs| costs.batch_size),
            atomic_updates: shared.is_some_and(|shared| shared.atomic_updates),
            scalar_file: registers.is_some_and(|registers| registers.scalar_file),
            thread_index: lend(shared.map_or(&[], |shared| &shared.thread_index)),
            block_size: lend(shared.map_or(&[], |shared| &shared.block_size)),
            grid_size: lend(shared.map_or(&[], |shared| shared.grid_size.as_slice().as_flattened())),
            stale_attributes: lend(shared.map_or(&[], |shared| &shared.stale_attributes)),
            packet_offsets: shared.and_then(|shared| shared.packet_offsets).unwrap_or_default(),
            barrier: scratch_text::new(shared.and_then(|shared| shared.barrier.as_deref()).unwrap_or_default()),
            varying: lend(&target.functions.varying),
            space_queries: lend(&target.functions.space_queries),
            calling: lend(&target.functions.calling),
            library: lend(&target.functions.library),
            grid_barriers: lend(&target.functions.grid_barriers),
            ray_programs: lend(&target.functions.ray_programs),
            assembly_shared: lend(&target.assembly.shared),
            assembly_calls: lend(&target.assembly.calls),
            assembly_ray_tracing: lend(&target.assembly.ray_tracing),
            tuning: (&target.tuning).into(),
        });
        Ok(Self { raw: unsafe { ffi::scratch_placer_new(unit.raw, &*facts) }, unit, _lent: (facts, lists) })
    }

    /// The defined functions. No analysis may be alive, since its copy would be among them.
    pub fn functions(&self) -> Vec<Function<'_>> {
        self.unit.definitions().map(|raw| unsafe { Function::new(raw) }).collect()
    }

    pub fn is_recursive(&self, function: Function) -> bool {
        unsafe { ffi::scratch_is_recursive(self.raw, function.raw) }
    }

    pub fn needs_analysis(&self, function: Function) -> bool {
        unsafe { ffi::scratch_needs_analysis(self.raw, function.raw) }
    }

    pub fn surroundings(&self, function: Function) -> Surroundings {
        convert::surroundings(&unsafe { ffi::scratch_surroundings_of(self.raw, function.raw) })
    }

    /// Whether a loop of run-time length uses the function's objects.
    pub fn has_open_loops(&self, function: Function) -> bool {
        unsafe { ffi::scratch_has_open_loops(self.raw, function.raw) }
    }

    /// The defined functions that `function` calls directly.
    pub fn callees(&self, function: Function) -> Vec<Function<'_>> {
        unsafe {
            let mut count = 0;
            let list = ffi::scratch_callees(self.raw, function.raw, &mut count);
            ffi::slice(list, count).iter().map(|&raw| Function::new(raw)).collect()
        }
    }

    pub fn analyse(&self, function: Function) -> Analysis<'_> {
        unsafe { Analysis::new(ffi::scratch_analysis_new(self.raw, function.raw)) }
    }

    /// Deletes what placement has left unused. Borrowing mutably ends the life of every handle.
    pub fn delete_unused(&mut self) {
        unsafe { ffi::scratch_delete_unused(self.raw) }
    }
}

impl Drop for Placer<'_> {
    fn drop(&mut self) {
        unsafe { ffi::scratch_placer_free(self.raw) }
    }
}
