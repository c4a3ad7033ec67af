//! Between the types of `ffi.h` and the planner's.

use super::{Findings, Spot};
use crate::llvm::ffi::{self, *};
use crate::target::Tuning;
use scratch_planner::facts::*;
use scratch_planner::{Guard, Interleaving, Placement, Plan};

const _: () = assert!(SCRATCH_LARGEST_OBJECT == LARGEST_OBJECT);

/// `$to`, with these fields as `$from` has them and then any others.
macro_rules! copied {
    ($from:expr => $to:ident { $($same:ident),*; $($rest:tt)* }) => {
        $to { $($same: $from.$same,)* $($rest)* }
    };
}

/// The case of `$to` that has the same name, or `None` for `$from`'s.
macro_rules! renamed {
    ($value:expr, $from:ident => $to:ident: $($case:ident),*) => {
        match $value {
            $from::None => None,
            $($from::$case => Some($to::$case),)*
        }
    };
}

/// # Safety
/// `raw`'s lists and texts are valid.
pub unsafe fn findings(raw: &scratch_facts) -> Findings {
    let (mut spots, mut mentions) = (Vec::new(), Vec::new());
    let mut variables = |data, count, fallback: Spot| -> Vec<_> {
        let variable = |raw: &scratch_variable| {
            spots.push(Spot(raw.location).or(fallback));
            mentions.push(Spot(raw.mention));
            let name = unsafe { raw.name.read() }.into_owned();
            Variable {
                name,
                location: Spot(raw.location).location(),
                bytes: (raw.bytes != u64::MAX).then_some(raw.bytes),
            }
        };
        unsafe { ffi::slice(data, count) }.iter().map(variable).collect()
    };
    let object = |raw: &scratch_object| Object {
        traits: traits(&raw.traits),
        variables: variables(raw.variables, raw.variable_count, Spot(raw.blocking_location)),
        accesses: unsafe { ffi::slice(raw.accesses, raw.access_count) }.iter().map(access).collect(),
        strays: Vec::new(),
        straying: 0.0,
        blocking_instruction: unsafe { raw.blocking_instruction.read() }.into_owned(),
        blocking_location: Spot(raw.blocking_location).location(),
    };
    let facts = Facts {
        workload: workload(&raw.workload),
        without_cold_region: raw.has_cold_region.then(|| workload(&raw.without_cold_region)),
        surroundings: surroundings(&raw.surroundings),
        objects: unsafe { ffi::slice(raw.objects, raw.object_count) }.iter().map(object).collect(),
        dissolved: variables(raw.dissolved, raw.dissolved_count, Spot::default()),
        measured_registers: None,
        is_out_of_registers: false,
    };
    Findings { facts, spots, mentions, is_reshaped: raw.is_reshaped }
}

fn traits(raw: &scratch_traits) -> Traits {
    copied!(raw => Traits {
        bytes, alignment, written_words, stack_colour, live_across_call, has_volatile, escapes, can_change_space,
        fits_vgpr_space, in_vgpr_space, is_vector_value, is_library, is_cold;
        granule: None,
        is_promoted: false,
        blocker: renamed!(raw.blocker, scratch_blocker => Blocker:
            Volatile, Call, Escape, Integer, Foreign, Unsupported, RunTimeSize, Scalable, Empty, Huge, BigEndian, Remainder),
        annotation: renamed!(raw.annotation, scratch_annotation => Annotation: Registers, Shared, Leave, Conflicting),
        origin: renamed!(raw.origin, scratch_origin => Origin: Constant, Argument),
        unrolling: renamed!(raw.unrolling, scratch_unrolling => Unrolling: Some, All).unwrap_or_default(),
    })
}

fn access(raw: &scratch_access) -> Access {
    let uniformity = match raw.uniformity {
        scratch_uniformity::Uniform => Uniformity::Uniform,
        scratch_uniformity::Drifting => Uniformity::Drifting,
        scratch_uniformity::Strided => Uniformity::Strided,
        scratch_uniformity::Scattered => Uniformity::Scattered,
    };
    copied!(raw => Access { frequency, bytes, first, last, stride, writes, in_divergent_loop; uniformity })
}

fn workload(raw: &scratch_workload) -> Workload {
    copied!(raw => Workload {
        instructions, shared_accesses, table_accesses, streamed_bytes, scattered_accesses, uniform_waits, streamed_waits,
        scattered_waits, live_words, other_live_words, eager_live_words;
    })
}

pub fn surroundings(raw: &scratch_surroundings) -> Surroundings {
    copied!(raw => Surroundings {
        shared_bytes, callee_object_bytes, dynamic_shared, dynamic_shared_nearby, unknown_shared, unknown_registers,
        tests_spaces, has_calls, convergent, cannot_duplicate, may_poll, waits_for_blocks, is_ray_program,
        vectors_use_stack, has_deferred_loops;
    })
}

pub fn placement(placement: Placement, plan: &Plan) -> scratch_placement {
    let bare = |form| scratch_placement { form, ..scratch_placement::default() };
    match placement {
        Placement::Memory => bare(scratch_form::Memory),
        Placement::Selects => bare(scratch_form::Selects),
        Placement::Origin => bare(scratch_form::Origin),
        Placement::Vector { words } => scratch_placement { unit: words, ..bare(scratch_form::Vector) },
        Placement::VgprSpace { offset } => scratch_placement { begin: offset, ..bare(scratch_form::VgprSpace) },
        Placement::Slab { stride } => {
            scratch_placement { unit: stride, threads: plan.threads, ..bare(scratch_form::Slab) }
        }
        Placement::Interleaved(Interleaving { granule, begin, split, end, threads, slot }) => {
            scratch_placement { form: scratch_form::Interleaved, unit: granule, begin, split, end, threads, slot }
        }
    }
}

impl From<Guard> for scratch_guard {
    fn from(guard: Guard) -> Self {
        match guard {
            Guard::None => Self::None,
            Guard::Thread => Self::Thread,
            Guard::Block => Self::Block,
        }
    }
}

impl From<&Tuning> for scratch_tuning {
    fn from(tuning: &Tuning) -> Self {
        copied!(tuning => Self {
            input_loop_factor, search_trips, rarest_branch, iterative_instructions, call_instructions, small_table_bytes,
            most_unrolled_trips, longest_ring, longest_walk, batch_trips;
        })
    }
}
