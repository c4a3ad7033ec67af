//! What a run did.

use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::fmt;

#[derive(Debug, Default)]
pub struct Tally {
    pub passed: u64,
    pub failures: u64,
    /// Programs that fail in the same way when nothing is promoted: a fault of LLVM's, or of the device's.
    pub excused: u64,
    /// Programs that GlobalISel only takes without gfx11's 16-bit registers.
    pub need_whole_registers: u64,
    /// Programs that passed check-llc too, and that a back end took.
    pub compiled: u64,
    /// The objects of the programs that passed, by home.
    pub homes: BTreeMap<String, u64>,
}

impl Tally {
    pub fn conclude(&self) -> Result<()> {
        ensure!(self.failures == 0, "the passes broke {} programs", self.failures);
        ensure!(self.homes.keys().any(|home| home != "memory"), "no object was promoted, so nothing was tested");
        Ok(())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let homes: Vec<_> = self.homes.iter().map(|(home, count)| format!("{home} {count}")).collect();
        writeln!(f, "Objects by home: {}.", if homes.is_empty() { "none".into() } else { homes.join(", ") })?;
        if self.excused > 0 {
            writeln!(f, "Not counted: {} programs that fail without promotion too.", self.excused)?;
        }
        if self.need_whole_registers > 0 {
            let count = self.need_whole_registers;
            writeln!(f, "Not counted: {count} programs that GlobalISel rejects only with 16-bit registers.")?;
        }
        writeln!(f, "fuzz: {} passed ({} of them check-llc too), {} failed", self.passed, self.compiled, self.failures)
    }
}
