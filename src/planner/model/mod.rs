//! The cost model. `accesses` prices one access in each home, `time` predicts a kernel's time from the sum, and
//! `forecast` compares that with the unchanged kernel's over the likely launches.

mod accesses;
mod forecast;
mod time;

pub use forecast::{Forecast, Scenario};
pub use time::Cost;
