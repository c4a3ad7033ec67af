//! Chooses a home for each private object of a GPU function. It knows no compiler.
//!
//! A front end analyses a function into [`facts::Facts`], asks for a [`Candidate`], and rewrites the function as the
//! candidate's [`Plan`] says:
//!
//! | Call | Gives |
//! |---|---|
//! | [`choose`] | The candidate that the policy and the cost model prefer |
//! | [`candidates`] | The legal candidates worth measuring, best first |
//! | [`take`] | The candidate for a given plan, if that is legal |
//! | [`check`] | Whether a plan is legal. Call it before every rewrite. |
//! | [`accept`] | Whether a candidate for inlined or unrolled code should replace another |
//! | [`explain`] | Each object's home, reason and advice |
//!
//! `homes` lists the placements that an object can have and what each takes, `model` predicts a kernel's time from
//! their sum, and `search` finds the combination that best meets the user's goals within the budget.

#![forbid(unsafe_code)]

mod advice;
mod check;
pub mod facts;
mod homes;
pub mod measured;
mod model;
pub mod options;
mod plan;
mod reasons;
pub mod report;
mod search;
mod setting;
pub mod target;
#[cfg(test)]
mod tests;
pub mod text;

pub use check::{Illegal, check};
pub use plan::{Guard, Interleaving, Placement, Plan};
pub use reasons::{Explanation, explain, object_reports};
pub use search::{Candidate, Change, Rejection, Rejections, Shortfall, accept, candidates, choose, take};
pub use setting::{Bounds, Callers, Machine, Role, Setting};

/// The bytes of a register, and of a bank of shared memory.
pub const WORD: u32 = 4;
/// The bytes of the widest single access.
pub const WIDEST: u32 = 16;
