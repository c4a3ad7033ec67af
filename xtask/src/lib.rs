//! Set-up, checks and benchmarks for scratch. Builds without LLVM; the product's tests borrow its harnesses.

pub mod bench;
pub mod check_llc;
pub mod compile;
pub mod corpus;
pub mod demo;
pub mod dist;
pub mod fuzz;
pub mod lint;
pub mod opencl;
pub mod process;
pub mod ptx;
pub mod scaling;
pub mod setup;
pub mod simulate;
pub mod table;
pub mod test;
pub mod tools;
