//! Target descriptors: all that differs between targets.

mod choose;
mod load;
mod occupancy;
mod schema;

pub use choose::{Choice, choose};
pub use load::{TargetError, builtin_names, load};
pub use schema::*;
