//! The homes that one object can have, and what each takes.

use super::budget::Budget;
use super::time::Usage;
use super::{Facts, Machine, Object, Setting, WIDEST, WORD};
use crate::llvm::placement::{Access, Blocker, Form, Origin, Placement, Variation};
use crate::options::Policy;

/// Choosing between two generic addresses, and accessing through the result.
const SPLIT_INSTRUCTIONS: f64 = 10.0;

impl Placement {
    pub(super) fn is_in_registers(&self) -> bool {
        matches!(self.form, Form::Selects | Form::Vector | Form::VgprSpace)
    }

    /// With no part left in scratch.
    pub(super) fn is_in_shared(&self) -> bool {
        self.form == Form::Slab || (self.form == Form::Interleaved && self.split == self.end)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub placement: Placement,
    pub usage: Usage,
    pub registers: u32,
    /// For the whole block.
    pub shared_bytes: u32,
    /// What stays in scratch.
    pub left_bytes: u32,
    /// The instructions that it adds to the function.
    pub growth: f64,
}

impl Choice {
    pub fn form(&self) -> Form {
        self.placement.form
    }

    /// Whether the back end may need more registers for it than for scratch.
    pub fn may_take_registers(&self) -> bool {
        self.registers > 0 || !matches!(self.form(), Form::Memory | Form::Origin)
    }

    fn new(form: Form, object: &Object, cost: impl Fn(&Access) -> Usage) -> Self {
        let (mut usage, mut growth) = (Usage::default(), 0.0);
        for access in &object.accesses {
            let once = cost(access);
            usage = usage + once * access.frequency;
            growth += once.instructions + once.selects;
        }
        let placement = Placement { form, ..Placement::default() };
        Self { placement, usage, registers: 0, shared_bytes: 0, left_bytes: 0, growth }
    }
}

impl Object {
    pub(super) fn words(&self) -> u32 {
        self.traits.bytes.div_ceil(WORD)
    }

    /// The bytes of all its variables, with those of unknown size as one each.
    pub(super) fn size(&self) -> u32 {
        let total = self.variables.iter().map(|variable| variable.bytes.unwrap_or(1).min(1 << 24)).sum::<u64>();
        total.min(1 << 24) as u32
    }

    /// A stack is used near its start, so only a part of it competes for the cache.
    fn footprint(&self) -> f64 {
        let mut dynamic = self.accesses.iter().filter(|access| access.is_dynamic());
        let drifts = dynamic.clone().next().is_some() && dynamic.all(|access| access.variation == Variation::Drifting);
        f64::from(self.traits.bytes) * if drifts { 0.25 } else { 1.0 }
    }

    /// Whether it is filled at constant offsets about as often as it is read, as when it only serves to pick a value.
    pub(super) fn is_refilled(&self) -> bool {
        let (writes, reads): (Vec<&Access>, Vec<_>) = self.accesses.iter().partition(|access| access.writes);
        let written: f64 = writes.iter().map(|access| access.frequency * f64::from(access.bytes)).sum();
        let read: f64 = reads.iter().map(|access| access.frequency).sum();
        writes.iter().all(|access| !access.is_dynamic() && access.is_whole_words())
            && 2.0 * written >= read * f64::from(self.traits.bytes)
    }

    /// The bytes that run-time offsets can reach.
    fn window(&self) -> Option<(u32, u32)> {
        let dynamic = self.accesses.iter().filter(|access| access.is_dynamic());
        dynamic.map(|access| (access.first, access.end())).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    pub(super) fn can_have_slab(&self, facts: &Facts, policy: Policy) -> bool {
        let (traits, around) = (&self.traits, &facts.surroundings);
        traits.can_change_space
            && (!traits.has_volatile || policy == Policy::Eliminate)
            && !(traits.escapes && (around.unknown_callee || around.tests_spaces))
    }
}

pub fn in_scratch(machine: &Machine, object: &Object) -> Choice {
    let choice = Choice::new(Form::Memory, object, |access| machine.in_scratch(access));
    let usage = Usage { footprint: object.footprint(), ..choice.usage };
    Choice { usage, left_bytes: object.size(), growth: 0.0, ..choice }
}

/// The homes that need no shared memory.
pub fn private_homes(machine: &Machine, object: &Object, may_use_vgpr_space: bool) -> Vec<Choice> {
    if object.traits.blocker != Blocker::None {
        return Vec::new();
    }
    let words = object.words();
    // A vector value is in registers already, but choosing among them still needs one to spare.
    let holding =
        |registers, choice| Choice { registers: if object.traits.is_vector_value { 1 } else { registers }, ..choice };
    let widest = machine.registers.widest_across_calls.filter(|_| object.traits.live_across_call).unwrap_or(u32::MAX);
    let lanes = machine.registers.vector_words.iter().copied().filter(|&lanes| (words..=widest).contains(&lanes)).min();
    let vector = lanes.filter(|_| words > 1 && object.window().is_some()).map(|lanes| {
        let mut choice = Choice::new(Form::Vector, object, |access| machine.by_lanes(access, lanes));
        choice.placement.unit = lanes;
        holding(lanes, choice)
    });
    let mut homes: Vec<_> = from_origin(machine, object).into_iter().collect();
    if may_use_vgpr_space && object.traits.fits_vgpr_space && !object.traits.is_vector_value {
        let plain = vector.filter(|_| object.accesses.iter().all(Access::is_whole_words));
        let addressed =
            || holding(words, Choice::new(Form::VgprSpace, object, |access| machine.by_lanes(access, words)));
        homes.push(plain.unwrap_or_else(addressed));
    } else {
        homes.extend(vector);
        homes.push(holding(words, Choice::new(Form::Selects, object, |access| machine.by_selects(access))));
    }
    homes
}

fn from_origin(machine: &Machine, object: &Object) -> Option<Choice> {
    let read = match object.traits.origin {
        Origin::None => return None,
        Origin::Constant => Machine::in_table,
        Origin::Argument => Machine::in_argument,
    };
    let written = object.traits.written_words;
    let cost = |access: &Access| match (access.writes, access.is_dynamic()) {
        (true, true) => machine.by_selects(access),
        (false, true) => Usage { selects: f64::from(2 * written), ..read(machine, access) },
        (_, false) => Usage::default(),
    };
    Some(Choice { registers: written, ..Choice::new(Form::Origin, object, cost) })
}

/// The homes in shared memory laid out for so many threads, whether or not they fit.
pub fn shared_homes(facts: &Facts, setting: &Setting, budget: &Budget, object: &Object, threads: u32) -> Vec<Choice> {
    let machine = &setting.machine;
    let (Some(shared), Ok(room)) = (machine.shared, budget.shared) else { return Vec::new() };
    if object.traits.blocker != Blocker::None {
        return object
            .can_have_slab(facts, setting.policy)
            .then(|| slab(machine, object, threads))
            .into_iter()
            .collect();
    }
    let whole = (0, object.traits.bytes);
    let mut homes = Vec::new();
    // A split object keeps an address in each memory, which a function that is out of registers would spill.
    let may_split = shared.split_objects && budget.spare_registers() > 0;
    // Besides words, only granules that some access could move in one piece are worth trying.
    let is_used = |granule| object.accesses.iter().any(|access| access.alignment().min(access.bytes) == granule);
    for granule in [WORD, 1, 2, 8, WIDEST].into_iter().filter(|&granule| granule == WORD || is_used(granule)) {
        let threads = threads.next_multiple_of(shared.banks * (WORD / granule).max(1));
        let step = granule.max(WORD);
        let mut windows = vec![whole];
        windows.extend(object.window());
        windows.iter_mut().for_each(|(begin, end)| (*begin, *end) = (*begin / step * step, end.next_multiple_of(step)));
        windows.dedup();
        let layout = |(begin, end), split| Placement {
            form: Form::Interleaved,
            unit: granule,
            begin,
            split,
            end,
            threads,
            slot: 0,
        };
        homes.extend(windows.iter().map(|&window| interleaved(machine, object, layout(window, window.1))));
        if may_split && object.variables.len() == 1 && !object.traits.is_vector_value {
            let splits = [1, 2, 4].map(|part| room / part / threads / step * step);
            let partial = splits.into_iter().filter(|&split| split > 0 && split <= windows[0].1 / 4 * 3);
            homes.extend(partial.map(|split| interleaved(machine, object, layout(windows[0], split))));
        }
    }
    homes
}

fn interleaved(machine: &Machine, object: &Object, placement: Placement) -> Choice {
    let Placement { unit, begin, split, end, threads, .. } = placement;
    let cost = |access: &Access| {
        if access.first >= end || access.end() <= begin {
            return machine.by_selects(access);
        }
        let near = (f64::from(split.saturating_sub(access.first)) / f64::from(access.end() - access.first)).min(1.0);
        if near == 1.0 {
            return machine.interleaved(access, unit);
        }
        // A stack stays near its start. Other accesses gain less than their share, as the rest has little cache left, and
        // those that a wave makes together gain nothing.
        let near = match access.variation {
            Variation::Same => 0.0,
            Variation::Drifting => near,
            Variation::Strided | Variation::Scattered => near * near,
        };
        let choosing = if access.is_dynamic() && access.first < split { SPLIT_INSTRUCTIONS } else { 0.0 };
        let extra = Usage { instructions: choosing, ..Usage::default() };
        let far = machine.in_scratch(access);
        Usage {
            scratch_waits: far.scratch_waits,
            ..machine.interleaved(access, unit) * near + far * (1.0 - near) + extra
        }
    };
    let choice = Choice::new(Form::Interleaved, object, cost);
    Choice {
        placement,
        usage: Usage { footprint: if split < end { object.footprint() } else { 0.0 }, ..choice.usage },
        registers: begin / WORD + object.words().saturating_sub(end / WORD),
        shared_bytes: ((split - begin) * threads).next_multiple_of(WIDEST),
        left_bytes: if split < end { object.size() } else { 0 },
        ..choice
    }
}

/// An odd number of alignment units from one thread to the next spreads the threads over all banks.
fn slab(machine: &Machine, object: &Object, threads: u32) -> Choice {
    let alignment = object.traits.alignment;
    let stride = (object.traits.bytes.div_ceil(alignment) | 1) * alignment;
    let choice = Choice::new(Form::Slab, object, |access| machine.in_slab(access, alignment));
    Choice {
        placement: Placement { unit: stride, threads, ..choice.placement },
        // With the padding that its alignment may need before it.
        shared_bytes: (stride * threads).next_multiple_of(WIDEST) + alignment.saturating_sub(WIDEST),
        growth: 0.0,
        ..choice
    }
}
