//! What each kernel costs before and after placement, and why each object lives where it does.
//!
//! A front end compiles a module twice and hands over both [`Outcome`]s; [`compare`] makes the [`Explanation`].
//! [`figures`] reads the vendors' output.

#![forbid(unsafe_code)]

mod explanation;
pub mod figures;
mod outcome;

pub use explanation::{Explanation, Function, JSON_VERSION, Kernel, demangle};
pub use outcome::{Code, Outcome, compare};
