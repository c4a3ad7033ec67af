//! Keeps each measurement in a file as it is made, so that an interrupted search resumes.
//!
//! The search is a function of its measurements. So resuming is running it again, with the file answering for as long as
//! it is asked the same questions. The first trial is always measured afresh, to see that the file is about this code.

use super::bench::{Bench, Outcome, Run};
use crate::{Result, at};
use scratch_planner::measured::Trial;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::Path;

/// One line of the file, in JSON.
#[derive(Serialize, Deserialize)]
pub struct Step {
    /// What is tuned: the commands, the code and the GPU.
    pub subject: String,
    pub trial: Trial,
    pub outcome: Outcome,
}

pub struct Journal<'a> {
    bench: &'a mut dyn Bench,
    path: &'a Path,
    file: File,
    commands: String,
    /// Known after the first trial.
    subject: Option<String>,
    /// The steps of an earlier run that are yet to be asked for, each with the length of its line.
    earlier: VecDeque<(Step, usize)>,
    /// The bytes of the file that belong to this search.
    length: usize,
    pub replayed: usize,
}

impl<'a> Journal<'a> {
    pub fn open(bench: &'a mut dyn Bench, path: &'a Path, commands: String) -> Result<Self> {
        let file = File::options().create(true).append(true).open(path).map_err(at(path))?;
        rustix::fs::flock(&file, rustix::fs::FlockOperation::NonBlockingLockExclusive)
            .map_err(|_| at(path)("another `scratch tune` is making this plan"))?;
        let bytes = fs::read(path).map_err(at(path))?;
        // A crash may have cut the last line short.
        let step = |line: &[u8]| Some((serde_json::from_slice(line.strip_suffix(b"\n")?).ok()?, line.len()));
        let earlier = bytes.split_inclusive(|&byte| byte == b'\n').map_while(step).collect();
        Ok(Self { bench, path, file, commands, subject: None, earlier, length: 0, replayed: 0 })
    }

    fn subject_of(&self, outcome: &Outcome) -> Option<String> {
        let measurement = outcome.as_ref().ok()?;
        let entries: Vec<_> = measurement.receipts.iter().map(|receipt| &receipt.entry).collect();
        let ran = measurement.runs[0].profile().map(|profile| {
            let code = profile.kernels.iter().map(|kernel| (&kernel.symbol, &kernel.code));
            (&profile.gpus, code.collect::<BTreeSet<_>>())
        });
        let subject = format!("{} {} {entries:?} {ran:?}", env!("CARGO_PKG_VERSION"), self.commands);
        Some(format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(subject)))
    }
}

impl Bench for Journal<'_> {
    fn measure(&mut self, trial: &Trial, enough: &dyn Fn(&[Run]) -> bool) -> Result<Outcome> {
        let Some(subject) = self.subject.clone() else {
            let outcome = self.bench.measure(trial, enough)?;
            self.subject = self.subject_of(&outcome);
            return Ok(outcome);
        };
        if let Some((step, length)) = self.earlier.pop_front()
            && (&step.subject, &step.trial) == (&subject, trial)
        {
            self.length += length;
            self.replayed += 1;
            return Ok(step.outcome);
        }
        self.earlier.clear();
        let step = Step { subject, trial: trial.clone(), outcome: self.bench.measure(trial, enough)? };
        let line = serde_json::to_string(&step).map_err(at(self.path))? + "\n";
        self.file
            .set_len(self.length as u64)
            .and_then(|()| self.file.write_all(line.as_bytes()))
            .map_err(at(self.path))?;
        self.length += line.len();
        Ok(step.outcome)
    }

    fn affords(&self, trials: u32) -> bool {
        let replays_a_round = self.earlier.front().is_some_and(|(step, _)| matches!(step.trial, Trial::Candidates(_)));
        replays_a_round || self.bench.affords(trials)
    }

    fn announce(&self, purpose: &str, remaining: usize) {
        self.bench.announce(purpose, remaining);
    }
}
