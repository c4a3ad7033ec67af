//! Runs the user's commands, with a time limit, and stops them when the user interrupts.

use crate::{Error, Result, at};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const POLLING_PERIOD: Duration = Duration::from_millis(5);
const QUOTED_LINES: usize = 15;

/// Turns the signals that would end this process into a flag.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let flag = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, flag.clone()).map_err(|error| Error(error.to_string()))?;
        }
        Ok(Self(flag))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Runs a command with the user's terminal. An interrupt is passed on, and the command decides how to end.
    pub fn run_attended(&self, command: &mut Command) -> Result<ExitStatus> {
        let mut child = spawn(command)?;
        loop {
            if let Some(status) = poll(&mut child)? {
                return Ok(status);
            }
            if self.0.swap(false, Ordering::Relaxed) {
                // Ctrl-C reaches the child from the terminal, so it has a moment to act on that first.
                std::thread::sleep(Duration::from_secs(1));
                if poll(&mut child)?.is_none() {
                    unsafe { libc::kill(child.id() as i32, SIGTERM) };
                }
            }
        }
    }

    /// Runs a command with its output in `log` and its errors beside that. Absent if it ran out of time.
    pub fn run_logged(&self, command: &mut Command, log: &Path, limit: Option<Duration>) -> Result<Option<ExitStatus>> {
        let create = |path: &Path| File::create(path).map_err(at(path));
        command.stdin(Stdio::null()).stdout(create(log)?).stderr(create(&log.with_extension("errors"))?);
        let (mut child, start) = (spawn(command.process_group(0))?, Instant::now());
        while !self.has_come() && limit.is_none_or(|limit| start.elapsed() < limit) {
            if let Some(status) = poll(&mut child)? {
                return Ok(Some(status));
            }
        }
        // The whole group, since a child that hangs would keep the GPU busy.
        unsafe { libc::killpg(child.id() as i32, libc::SIGKILL) };
        let _ = child.wait();
        if self.has_come() { Err(Error("interrupted".into())) } else { Ok(None) }
    }
}

fn spawn(command: &mut Command) -> Result<Child> {
    command.spawn().map_err(|error| Error(format!("cannot run {}: {error}", command.get_program().display())))
}

fn poll(child: &mut Child) -> Result<Option<ExitStatus>> {
    std::thread::sleep(POLLING_PERIOD);
    child.try_wait().map_err(|error| Error(error.to_string()))
}

/// `words` is not empty.
pub fn program(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

pub fn shell(line: &str) -> Command {
    program(&["sh", "-c", line].map(OsString::from))
}

/// The status as a shell gives it.
pub fn code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// The end of what `run_logged` kept, to follow a message.
pub fn last_lines(log: &Path) -> String {
    let streams = [log.to_owned(), log.with_extension("errors")].map(|path| fs::read(path).unwrap_or_default());
    let text = String::from_utf8_lossy(&streams.join(&b'\n')).into_owned();
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(QUOTED_LINES)..].iter().flat_map(|line| ["\n  | ", line]).collect()
}
