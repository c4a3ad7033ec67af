//! Runs programs under measurement, and jobs side by side.

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Resource, getrlimit, prlimit};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::num::NonZeroUsize;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};
use wait4::Wait4;

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
}

/// Runs a command to its end with `input` on its standard input.
pub fn measure(command: &mut Command, input: &[u8]) -> Result<Finished> {
    measure_within(command, input, None)
}

/// After so much processor time, the command ends by `SIGXCPU`.
pub fn measure_within(command: &mut Command, input: &[u8], cpu_seconds: Option<u64>) -> Result<Finished> {
    let program = command.get_program().to_string_lossy().into_owned();
    let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
    if let Some(seconds) = cpu_seconds {
        let mut limit = getrlimit(Resource::Cpu);
        limit.current = Some(limit.current.map_or(seconds, |inherited| inherited.min(seconds)));
        prlimit(Some(Pid::from_child(&child)), Resource::Cpu, limit)?;
    }
    let used = child.wait4()?;
    // Hang-up, interrupt, kill and terminate come from outside, and say nothing about the input.
    if matches!(used.status.signal(), Some(1 | 2 | 9 | 15)) {
        bail!("{program} was stopped ({})", used.status);
    }
    Ok(Finished {
        status: used.status,
        wall_seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        stdout: contents(stdout)?,
        stderr: String::from_utf8_lossy(&contents(stderr)?).into_owned(),
    })
}

fn contents(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Jobs {
    /// How many programs to run at once [default: one a core]
    #[arg(short, long)]
    jobs: Option<NonZeroUsize>,
}

impl Jobs {
    /// Applies `job` to each item, keeping their order and stopping at the first error. Long runs report progress.
    pub fn map<T: Sync, R: Send>(
        self,
        what: &str,
        items: &[T],
        job: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        const REPORT_EVERY: Duration = Duration::from_secs(10);
        let threads = self.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let state = Mutex::new((Vec::new(), Instant::now()));
        let work = || {
            while !failed.load(Ordering::Relaxed) {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { break };
                let result = job(item);
                failed.fetch_or(result.is_err(), Ordering::Relaxed);
                let (done, reported) = &mut *state.lock().expect("no job panics while holding the lock");
                done.push((index, result));
                if reported.elapsed() > REPORT_EVERY {
                    eprintln!("{what}: {} of {}", done.len(), items.len());
                    *reported = Instant::now();
                }
            }
        };
        thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        let (mut done, _) = state.into_inner().expect("no job panics while holding the lock");
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_never_ends_is_stopped() -> Result<()> {
        let finished =
            measure_within(Command::new("sh").args(["-c", "ulimit -c 0; while :; do :; done"]), &[], Some(1))?;
        assert_eq!(finished.status.signal(), Some(libc::SIGXCPU));
        Ok(())
    }
}
