//! A legal plan with all that follows from it, and the words for why another was turned down.

use super::budget::{Budget, Frozen, NoShared};
use super::doubts::Doubt;
use super::goals::Shortfall;
use crate::Plan;
use crate::facts::Facts;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub plan: Plan,
    /// The predicted speed-up.
    pub gain: f64,
    pub shortfall: Shortfall,
    /// The words of objects in registers.
    pub registers: u32,
    /// The shared memory added to each block.
    pub shared_bytes: u32,
    /// Whether the function's registers may grow, so that a kernel relies on its bound or cap.
    pub takes_registers: bool,
    /// Whether the function may be inlined into or unrolled at all.
    pub may_reshape: bool,
    /// Whether the back end must be told not to spill for the sake of one more resident block.
    pub forbids_spills: bool,
    /// For each object, what kept it out of the homes that it did not get. Only [`choose`](crate::choose) fills it.
    pub rejections: Vec<Rejections>,
    pub(super) cap: Option<u32>,
    /// Whether the function is estimated not to spill as it is.
    pub(super) has_spare_registers: bool,
    /// It takes so little that it cannot lose much, however wrong the prediction is.
    pub(super) is_free: bool,
    /// Whether the gain is worth the turns that likely blocks would take.
    pub(super) repays_turns: bool,
    pub(super) doubt: Option<Doubt>,
}

impl Candidate {
    pub(super) fn unchanged(facts: &Facts, budget: &Budget, shortfall: Shortfall) -> Self {
        Self {
            plan: Plan::unchanged(facts),
            gain: 1.0,
            shortfall,
            registers: 0,
            shared_bytes: 0,
            // Variables that dissolve go to registers, whatever becomes of the objects.
            takes_registers: !facts.dissolved.is_empty(),
            may_reshape: budget.frozen.is_none(),
            forbids_spills: false,
            rejections: Vec::new(),
            cap: budget.cap,
            has_spare_registers: budget.spare_registers() > 0,
            is_free: true,
            repays_turns: true,
            doubt: None,
        }
    }

    /// The register cap that the rewritten kernel needs.
    pub fn register_cap(&self) -> Option<u32> {
        if self.takes_registers { self.cap } else { None }
    }

    /// The same plan for code that has been inlined or unrolled, which may itself take registers.
    pub fn of_reshaped_code(self) -> Self {
        Self { takes_registers: true, ..self }
    }

    /// The same plan under a cap that was measured, and is known to be legal.
    pub(crate) fn capped_at(self, registers: u32) -> Self {
        Self { cap: Some(registers), takes_registers: true, may_reshape: true, ..self }
    }

    /// Loops are only reshaped in a kernel whose registers change anyway.
    pub fn may_reshape_loops(&self) -> bool {
        self.may_reshape && self.takes_registers && self.plan.moves_anything()
    }
}

/// Why a placement or a candidate was turned down. Earlier cases are nearer misses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    /// It is predicted to be faster, but may well be slower.
    Doubtful(Doubt),
    NotFaster,
    /// It leaves more in scratch, or meets fewer annotations, than what it would replace.
    FurtherFromGoal,
    TooMuchCode {
        most: u32,
    },
    LacksShared {
        needed: u32,
        free: u32,
        threads: u32,
    },
    LacksRegisters {
        needed: u32,
        free: u32,
    },
    NoShared(NoShared),
    Frozen(Frozen),
    /// The object's uses, or the user, rule it out.
    #[default]
    Unsuitable,
}

/// One object's nearest miss in each kind of home.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rejections {
    /// In registers, a table or an argument.
    pub private: Rejection,
    pub shared: Rejection,
}

impl Rejections {
    pub(super) fn note(&mut self, in_shared: bool, why: Rejection) {
        let nearest = if in_shared { &mut self.shared } else { &mut self.private };
        *nearest = why.min(*nearest);
    }
}
