//! What a command line of ptxas says.

use scratch_planner::options::Options;
use scratch_ptx::Settings;
use scratch_ptx::ptxas::Ptxas;
use std::path::Path;

#[derive(Debug, Default, PartialEq)]
pub struct PtxasFlags {
    pub input: Option<String>,
    pub output: Option<String>,
    pub processor: Option<String>,
    pub max_registers: Option<u32>,
    pub relocatable: bool,
    /// The flags that shape the code, but for the processor.
    others: Vec<String>,
}

impl PtxasFlags {
    pub fn parse(arguments: &[String]) -> Self {
        let mut flags = Self::default();
        flags.read(arguments, true);
        flags
    }

    fn read(&mut self, arguments: &[String], follows_files: bool) {
        let mut rest = arguments.iter().map(String::as_str);
        while let Some(argument) = rest.next() {
            let (name, joined) = argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
            let mut value = || joined.or_else(|| rest.next()).unwrap_or_default().to_owned();
            match name {
                "-o" | "--output-file" => self.output = Some(value()),
                "-arch" | "--gpu-name" => self.processor = Some(value()),
                "-maxrregcount" | "--maxrregcount" => {
                    let limit = value();
                    self.max_registers = limit.parse().ok().filter(|&limit| limit > 0);
                    self.others.push(format!("--maxrregcount={limit}"));
                }
                "-optf" | "--options-file" if follows_files => {
                    for file in value().split(',') {
                        let words = std::fs::read_to_string(file).ok().and_then(|text| shlex::split(&text));
                        self.read(&words.unwrap_or_default(), false);
                    }
                }
                "-c" | "--compile-only" | "-ewp" | "--extensible-whole-program" => self.relocatable = true,
                // A trial names the kernels itself.
                "-e" | "--entry" => drop(value()),
                // A warning of local memory must not fail the trial of the code that still has it.
                "-Werror" | "--warning-as-error" | "-v" | "--verbose" => {}
                _ if !argument.starts_with('-') && argument.ends_with(".ptx") => self.input = Some(argument.to_owned()),
                _ => self.others.push(argument.to_owned()),
            }
        }
    }

    /// Aims at sm_90a in place of sm_90, and says whether it did. Both run on the same GPUs, but only sm_90a has more
    /// than 48 KiB of static shared memory.
    pub fn specialize(&mut self) -> bool {
        let can = self.processor.as_deref() == Some("sm_90") && !self.relocatable;
        if can {
            self.processor = Some("sm_90a".into());
        }
        can
    }

    /// `program`, set to build as these flags do.
    pub fn assembler(&self, program: &Path) -> Ptxas {
        Ptxas { program: program.to_owned(), arguments: self.others.iter().map(Into::into).collect() }
    }

    /// For a report that nobody reads. Without a real processor, the PTX may be kept for later GPUs.
    pub fn settings<'a>(&self, options: &Options, assembler: Option<&'a Ptxas>) -> Settings<'a> {
        let max_registers = self.max_registers.or(options.max_registers);
        let (options, assembler) = (options.clone(), assembler.map(|ptxas| ptxas as _));
        let processor = self.processor.clone().filter(|processor| processor.starts_with("sm_"));
        let (embedded, relocatable) = (processor.is_none(), self.relocatable);
        Settings { options, processor, embedded, relocatable, max_registers, assembler, advises: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_joined_or_apart() {
        for line in [
            "-arch=sm_90 -O2 -maxrregcount=32 -c a=b.ptx -o x.ptx",
            "--gpu-name sm_90 -O2 --maxrregcount 32 -v --compile-only a=b.ptx -o=x.ptx",
        ] {
            let expected = PtxasFlags {
                input: Some("a=b.ptx".into()),
                output: Some("x.ptx".into()),
                processor: Some("sm_90".into()),
                max_registers: Some(32),
                relocatable: true,
                others: vec!["-O2".into(), "--maxrregcount=32".into()],
            };
            assert_eq!(PtxasFlags::parse(&shlex::split(line).unwrap()), expected);
        }
    }
}
