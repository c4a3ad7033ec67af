//! Plans a function as it is, then with calls inlined, then with loops unrolled, and keeps what the planner accepts.

use crate::llvm::placement::Analysis;
use crate::options::{Policy, Wish};
use scratch_planner::facts::{Facts, Object, Unrolling};
use scratch_planner::{Candidate, Change, Placement, Role, Setting, Shortfall, accept, choose};

/// A function's code, or a changed copy of it, with the best plan for that code.
pub struct Planned<'a> {
    pub analysis: Analysis<'a>,
    pub candidate: Candidate,
    /// Whether the code is an inlined, unrolled or batched copy.
    pub is_copy: bool,
}

impl<'a> Planned<'a> {
    pub fn as_it_is(analysis: Analysis<'a>, setting: &Setting) -> Self {
        Self { candidate: choose(analysis.facts(), setting), analysis, is_copy: false }
    }

    pub fn best(analysis: Analysis<'a>, setting: &Setting) -> Self {
        let first = Self::as_it_is(analysis, setting);
        if first.analysis.is_reshaped() {
            return Self { candidate: first.candidate.of_reshaped_code(), ..first };
        }
        // Loops that LLVM was kept from unrolling are a change too, which needs the cap if the kernel can bear it.
        let is_changed = first.facts().surroundings.has_deferred_loops && first.candidate.may_reshape;
        let first = if is_changed { Self { candidate: first.candidate.of_reshaped_code(), ..first } } else { first };
        if setting.wish == Some(Wish::Memory) {
            return first;
        }
        let costs = setting.machine.costs;
        let insists = setting.policy == Policy::Eliminate || first.candidate.shortfall.unmet_annotations > 0;
        let growth = if insists { costs.most_growth } else { costs.speed_growth };
        let best = first.inlined(setting, growth).unwrap_or(first);
        best.unrolled(setting, growth).unwrap_or(best)
    }

    pub fn facts(&self) -> &Facts {
        self.analysis.facts()
    }

    pub fn inlined(&self, setting: &Setting, growth: u32) -> Option<Self> {
        let is_needed = setting.role != Role::VgprLowering || self.candidate.shortfall.unmet_annotations > 0;
        if !is_needed || !self.candidate.could_gain_by_inlining(self.facts()) {
            return None;
        }
        self.replaced_by(self.analysis.inlined(growth, setting.policy == Policy::Eliminate)?, Change::Inlining, setting)
    }

    /// `growth` is for plans that fall short of what the user insists on.
    pub fn unrolled(&self, setting: &Setting, growth: u32) -> Option<Self> {
        let placed = self.facts().objects.iter().zip(&self.candidate.plan.placements);
        let chosen: Vec<_> =
            placed.map(|(object, &placement)| is_worth_unrolling(object, placement, setting)).collect();
        if !chosen.contains(&true) {
            return None;
        }
        let for_speed = setting.machine.costs.speed_growth;
        let insisted = growth.min(setting.machine.tuning.insisted_unrolling * for_speed);
        let growth = if self.candidate.shortfall == Shortfall::default() { for_speed } else { insisted };
        self.replaced_by(self.analysis.unrolled(growth, &chosen)?, Change::Unrolling, setting)
    }

    pub fn batched(&self, setting: &Setting) -> Option<Self> {
        if !self.candidate.may_reshape {
            return None;
        }
        self.replaced_by(self.analysis.batched(setting.machine.costs.speed_growth)?, Change::Batching, setting)
    }

    fn replaced_by(&self, analysis: Analysis<'a>, change: Change, setting: &Setting) -> Option<Self> {
        let new = Self::as_it_is(analysis, setting);
        accept(change, (self.facts(), &self.candidate), (new.facts(), &new.candidate), setting).ok()?;
        Some(Self { candidate: new.candidate.of_reshaped_code(), is_copy: true, ..new })
    }
}

fn is_worth_unrolling(object: &Object, placement: Placement, setting: &Setting) -> bool {
    match (object.traits.unrolling, placement) {
        _ if setting.role == Role::VgprLowering || setting.wish == Some(Wish::Shared) => false,
        (Unrolling::None, _) | (_, Placement::Origin | Placement::VgprSpace { .. }) => false,
        (Unrolling::All, _) => true,
        (Unrolling::Some, _) => object.traits.bytes <= 2 * setting.machine.registers.per_thread,
    }
}
