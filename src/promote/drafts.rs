//! Plans a function as it is, then with calls inlined, then with loops unrolled and batched, and keeps the best.

use crate::llvm::placement::{Blocker, Form, Study, Unrolling};
use crate::options::{Policy, Wish};
use crate::plan::{Facts, Plan, Role, Setting, plan};

/// Unrolling is paid for in code and compile time, so it must be clearly better.
const UNROLLING_MARGIN: f64 = 1.1;

pub fn best_draft<'a>(study: Study<'a>, setting: &Setting) -> (Study<'a>, Plan) {
    let costs = setting.machine.costs;
    let first = plan(study.facts(), setting);
    let insists = setting.policy == Policy::Eliminate || first.shortfall.unmet_demands > 0;
    let growth = if insists { costs.most_growth } else { costs.speed_growth };
    let mut best = (study, first);
    if setting.wish == Some(Wish::Memory) {
        return best;
    }

    let hides_objects = left_bytes(best.0.facts(), &best.1) > 0 || hidden_slab_bytes(best.0.facts(), &best.1) > 0;
    let lowering_needs_it = setting.role != Role::VgprLowering || best.1.shortfall.unmet_demands > 0;
    if hides_objects
        && lowering_needs_it
        && let Some(draft) = best.0.inlined(growth, setting.policy == Policy::Eliminate)
    {
        let tried = plan(draft.facts(), setting);
        if inlining_helps((best.0.facts(), &best.1), (draft.facts(), &tried), setting) {
            best = (draft, tried.of_reshaped_code());
        }
    }

    let best = with_unrolling(&best.0, &best.1, setting, growth).unwrap_or(best);
    with_batches(&best.0, &best.1, setting).unwrap_or(best)
}

/// `growth` is for plans that fall short of what the user insists on.
pub fn with_unrolling<'a>(study: &Study<'a>, best: &Plan, setting: &Setting, growth: u32) -> Option<(Study<'a>, Plan)> {
    let chosen = Some(to_unroll(study.facts(), best, setting)).filter(|chosen| chosen.contains(&true))?;
    let for_speed = setting.machine.costs.speed_growth;
    let growth = if best.shortfall == Default::default() { for_speed } else { growth.min(8 * for_speed) };
    let draft = study.unrolled(growth, &chosen)?;
    let tried = plan(draft.facts(), setting);
    // Trip counts are guessed before unrolling and known after, so the two gains are only roughly comparable. But if the
    // draft's plan prefers registers to the homes that it could have kept, they are better than those.
    let finds_registers = tried.registers > best.registers && tried.gain > best.gain.sqrt().max(UNROLLING_MARGIN);
    let is_faster = finds_registers || tried.gain > best.gain * UNROLLING_MARGIN;
    let is_better = tried.shortfall < best.shortfall || (tried.shortfall == best.shortfall && is_faster);
    (tried.moves_anything() && tried.may_change && is_better).then(|| (draft, tried.of_reshaped_code()))
}

/// The model does not see how loads overlap. So in a kernel that changes anyway, this draft stands unless it costs an
/// object its home.
pub fn with_batches<'a>(study: &Study<'a>, best: &Plan, setting: &Setting) -> Option<(Study<'a>, Plan)> {
    if !matches!(setting.role, Role::Kernel(_)) || !best.may_change {
        return None;
    }
    let draft = study.batched(setting.machine.costs.speed_growth)?;
    let tried = plan(draft.facts(), setting);
    let stands = (may_reshape_loops(&tried) || (tried.may_change && study.facts().surroundings.holds_loops))
        && tried.shortfall <= best.shortfall
        && left_bytes(draft.facts(), &tried) <= left_bytes(study.facts(), best);
    stands.then(|| (draft, tried.of_reshaped_code()))
}

/// Loops are only reshaped in a kernel whose registers change anyway.
pub fn may_reshape_loops(plan: &Plan) -> bool {
    plan.may_change && plan.takes_registers && plan.moves_anything()
}

fn bytes_where(facts: &Facts, wanted: impl Fn(usize) -> bool) -> u64 {
    let variables =
        facts.objects.iter().enumerate().filter(|&(index, _)| wanted(index)).flat_map(|(_, object)| &object.variables);
    variables.fold(0, |sum, variable| sum.saturating_add(variable.bytes.unwrap_or(1)))
}

/// In the function and its callees.
fn left_bytes(facts: &Facts, plan: &Plan) -> u64 {
    bytes_where(facts, |index| !plan.moves(index)).saturating_add(facts.surroundings.callee_object_bytes)
}

/// Of objects that only have a slab because a call receives them.
fn hidden_slab_bytes(facts: &Facts, plan: &Plan) -> u64 {
    bytes_where(facts, |index| plan.moves(index) && facts.objects[index].traits.blocker == Blocker::Call)
}

fn freed_bytes(facts: &Facts, plan: &Plan) -> u64 {
    let dissolved: u64 = facts.dissolved.iter().flat_map(|variable| variable.bytes).sum();
    bytes_where(facts, |index| plan.moves(index)) - hidden_slab_bytes(facts, plan) + dissolved
}

/// The time spent in callees is not in the facts, so the two are compared by what leaves scratch.
fn inlining_helps(before: (&Facts, &Plan), after: (&Facts, &Plan), setting: &Setting) -> bool {
    if !after.1.may_change {
        return false;
    }
    if after.1.shortfall.unmet_demands != before.1.shortfall.unmet_demands {
        return after.1.shortfall.unmet_demands < before.1.shortfall.unmet_demands;
    }
    let (left_before, left_after) = (left_bytes(before.0, before.1), left_bytes(after.0, after.1));
    if setting.policy == Policy::Eliminate && left_after != left_before {
        return left_after < left_before;
    }
    left_after <= left_before
        && freed_bytes(after.0, after.1) > freed_bytes(before.0, before.1)
        && after.1.has_spare_registers
}

fn to_unroll(facts: &Facts, plan: &Plan, setting: &Setting) -> Vec<bool> {
    let wanted = facts.objects.iter().zip(&plan.placements).map(|(object, placement)| {
        match (object.traits.unrolling, placement.form) {
            _ if setting.role == Role::VgprLowering || setting.wish == Some(Wish::Shared) => false,
            (Unrolling::None, _) | (_, Form::Origin | Form::VgprSpace) => false,
            (Unrolling::All, _) => true,
            (Unrolling::Some, _) => object.traits.bytes <= 2 * setting.machine.registers.per_thread,
        }
    });
    wanted.collect()
}
