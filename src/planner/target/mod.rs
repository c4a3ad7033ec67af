//! Target descriptors: all that differs between targets.

mod choose;
mod keys;
mod load;
mod occupancy;
mod schema;
mod write;

pub use choose::choose;
pub use keys::json_schema;
pub use load::{Layers, MAX_DESCRIPTOR_BYTES, MAX_EXTENDS_DEPTH, TargetError, builtin_names, load, nearest};
pub use schema::*;
pub use write::template;
