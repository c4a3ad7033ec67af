//! The bench that runs the user's commands.

use super::Arguments;
use super::bench::{Bench, Failure, Measurement, Outcome, Run};
use crate::process::{self, Interrupt, last_lines};
use crate::profile::Collection;
use crate::{Error, Result, at, show, temporary_folder};
use indicatif::{ProgressBar, ProgressStyle};
use scratch_planner::measured::{self, Trial};
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

/// A build or a run hangs once it has taken this many times as long as stock's, and `PATIENCE` more.
const SLOWEST: u32 = 10;
const PATIENCE: Duration = Duration::from_secs(10);

/// The module that runs a Python script with our hooks in its frameworks.
const HOOKS: &str = "gpu_scratch";

/// An error here is the program's, in the words of a [`Failure`], and does not end the search.
type Verdict<T> = std::result::Result<T, String>;

pub struct Live<'a> {
    arguments: &'a Arguments,
    program: Vec<OsString>,
    folder: tempfile::TempDir,
    /// Absent under `--time`.
    collection: Option<Collection>,
    interrupt: Interrupt,
    progress: ProgressBar,
    start: Instant,
    /// What the build folder holds.
    built: Option<Trial>,
    stock_build: Option<Duration>,
    stock_run: Option<(ExitStatus, Duration)>,
}

impl<'a> Live<'a> {
    pub fn new(arguments: &'a Arguments) -> Result<Self> {
        let collection =
            if arguments.time.is_some() { None } else { Some(Collection::new(arguments.cupti.as_deref())?) };
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}").expect("a valid template");
        Ok(Self {
            arguments,
            program: if arguments.build.is_none() { with_hooks(&arguments.program) } else { arguments.program.clone() },
            folder: temporary_folder()?,
            collection,
            interrupt: Interrupt::catch()?,
            progress: ProgressBar::new(1).with_style(style).with_finish(indicatif::ProgressFinish::AndClear),
            start: Instant::now(),
            built: None,
            stock_build: None,
            stock_run: None,
        })
    }

    pub fn was_interrupted(&self) -> bool {
        self.interrupt.has_come()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Tells the compilers that a command runs, be it a build or a program with a JIT, what to try.
    fn instructed(&self, mut command: Command) -> Command {
        command.env(measured::VARIABLE, self.path("trial")).env("CCACHE_DISABLE", "1").env("SCCACHE_RECACHE", "1");
        command
    }

    /// Does nothing if the trial is built already.
    pub fn build(&mut self, trial: &Trial) -> Result<Verdict<()>> {
        if self.built.as_ref() == Some(trial) {
            return Ok(Ok(()));
        }
        self.built = None;
        trial.post(&self.path("trial")).map_err(Error)?;
        if let Some(line) = &self.arguments.build {
            let (log, start) = (self.path("build"), Instant::now());
            let limit = self.stock_build.map(|stock| SLOWEST * (stock + PATIENCE));
            match self.interrupt.run_logged(&mut self.instructed(process::shell(line)), &log, limit)? {
                Some(status) if status.success() => self.stock_build.get_or_insert(start.elapsed()),
                Some(status) => return Ok(Err(format!("does not build ({status}){}", last_lines(&log)))),
                None => return Ok(Err("takes too long to build".into())),
            };
        }
        self.built = Some(trial.clone());
        Ok(Ok(()))
    }

    fn run(&mut self) -> Result<Verdict<Run>> {
        let Arguments { time, timeout, .. } = self.arguments;
        let mut command =
            self.instructed(time.as_deref().map_or_else(|| process::program(&self.program), process::shell));
        if let Some(collection) = &self.collection {
            collection.attach(&mut command)?;
        }
        let (output, start) = (self.path("output"), Instant::now());
        let limit = timeout.or(self.stock_run.map(|(_, stock)| SLOWEST * stock + PATIENCE));
        let Some(status) = self.interrupt.run_logged(&mut command, &output, limit)? else {
            return Ok(Err(format!("hangs, or takes over {:.0?}", start.elapsed())));
        };
        let is_first = self.stock_run.is_none();
        let (stock_status, _) = *self.stock_run.get_or_insert((status, start.elapsed()));
        if status != stock_status || status.signal().is_some() {
            return Ok(Err(format!("ends with {status}{}", last_lines(&output))));
        }
        if is_first {
            fs::copy(&output, self.path("stock-output")).map_err(at(&output))?;
        }
        let run = match &self.collection {
            Some(collection) => match collection.read() {
                Ok(profile) if profile.kernels.is_empty() => Err("runs no kernel".into()),
                Ok(profile) => Ok(Run::Profiled(profile)),
                Err(error) => Err(format!("cannot be profiled: {error}")),
            },
            None => self.figure(&output)?,
        };
        match run {
            Ok(run) => Ok(self.check()?.map(|()| run)),
            Err(cause) => Ok(Err(cause + &last_lines(&output))),
        }
    }

    fn figure(&self, output: &Path) -> Result<Verdict<Run>> {
        let figure = last_number(&String::from_utf8_lossy(&fs::read(output).map_err(at(output))?));
        Ok(match figure {
            Some(figure) if figure > 0.0 => {
                Ok(Run::Figure(if self.arguments.maximize { 1.0 / figure } else { figure }))
            }
            _ => Err("prints no positive number at the end of its standard output".into()),
        })
    }

    fn check(&self) -> Result<Verdict<()>> {
        let Some(line) = &self.arguments.check else { return Ok(Ok(())) };
        let (mut command, log) = (self.instructed(process::shell(line)), self.path("check"));
        command.env("SCRATCH_OUTPUT", self.path("output")).env("SCRATCH_STOCK_OUTPUT", self.path("stock-output"));
        Ok(match self.interrupt.run_logged(&mut command, &log, self.arguments.timeout)? {
            Some(status) if status.success() => Ok(()),
            _ => Err(format!("fails the check{}", last_lines(&log))),
        })
    }
}

impl Bench for Live<'_> {
    fn measure(&mut self, trial: &Trial, enough: &dyn Fn(&[Run]) -> bool) -> Result<Outcome> {
        let folder = self.path("trial");
        let receipts = || measured::receipts(&folder).map_err(Error);
        if let Err(cause) = self.build(trial)? {
            return Ok(Err(Failure { cause, has_run: false, receipts: receipts()? }));
        }
        let mut runs = Vec::new();
        while runs.is_empty() || !enough(&runs) {
            match self.run()? {
                Ok(run) => runs.push(run),
                Err(cause) => return Ok(Err(Failure { cause, has_run: true, receipts: receipts()? })),
            }
        }
        Ok(Ok(Measurement { receipts: receipts()?, runs }))
    }

    fn affords(&self, trials: u32) -> bool {
        let run = self.stock_run.map_or(Duration::ZERO, |(_, time)| time);
        let each = self.stock_build.unwrap_or_default() + self.arguments.runs * run;
        self.arguments.budget.is_none_or(|budget| self.start.elapsed() + trials * each <= budget)
    }

    fn announce(&self, purpose: &str, remaining: usize) {
        if self.progress.is_hidden() {
            return show::tell(&format!("{:>5}s {purpose}", self.start.elapsed().as_secs()));
        }
        let budget = self.arguments.budget.map(|budget| format!("of {} ", humantime::format_duration(budget)));
        self.progress.enable_steady_tick(Duration::from_secs(1));
        self.progress.inc(1);
        self.progress.set_length(self.progress.position() + remaining as u64);
        self.progress.set_message(budget.unwrap_or_default() + purpose);
    }
}

/// Turns `python -u app.py` into `python -u -m gpu_scratch app.py`. Any other program stays as it is.
fn with_hooks(program: &[OsString]) -> Vec<OsString> {
    let mut words = program.to_vec();
    let name = program.first().and_then(|first| Path::new(first).file_name()?.to_str());
    let mut script = 1;
    while let Some(option) = program.get(script).and_then(|word| word.to_str()?.strip_prefix('-'))
        && !option.starts_with(['m', 'c'])
    {
        script += if matches!(option, "W" | "X") { 2 } else { 1 };
    }
    let is_python =
        name.is_some_and(|name| name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()) == "python");
    if is_python && program.get(script).is_some_and(|word| word != "-c") && !program.contains(&HOOKS.into()) {
        words.splice(script..script, ["-m".into(), HOOKS.into()]);
    }
    words
}

/// The last number that starts a word, so that `12.5ms` counts and `gfx942` does not.
fn last_number(text: &str) -> Option<f64> {
    let mut words = text.rsplit(|c: char| c.is_whitespace() || "=:,;()[]{}\"\u{feff}".contains(c));
    words
        .find_map(|word| word.trim_end_matches(|c: char| !c.is_ascii_digit()).parse().ok())
        .filter(|n: &f64| n.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_python_script_or_module_gets_the_hooks() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        for (before, after) in [("python", "app.py -m"), ("env/bin/python3.12 -u -X dev", "-m app")] {
            let hooked = words(&format!("{before} -m gpu_scratch {after}"));
            assert_eq!([with_hooks(&words(&format!("{before} {after}"))), with_hooks(&hooked)], [&hooked[..]; 2]);
        }
        for other in ["./python-bench app.py", "python -c pass", "python -W"] {
            assert_eq!(with_hooks(&words(other)), words(other));
        }
    }

    #[test]
    fn the_figure_is_the_last_number_that_starts_a_word() {
        for (text, figure) in [
            ("3 runs\r\ntime: 12.5ms on gfx942\r\nPASS\r\n", Some(12.5)),
            ("\u{feff}1e-3", Some(0.001)),
            ("{\"seconds\":0.25}", Some(0.25)),
            ("rate=41.5GB/s.", Some(41.5)),
            ("nan inf", None),
        ] {
            assert_eq!(last_number(text), figure, "{text:?}");
        }
    }
}
