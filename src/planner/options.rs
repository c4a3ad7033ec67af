//! Options, as written in pass parameters and in `SCRATCH_OPTIONS`: `policy=eliminate;max-block-size=128`.

use crate::target::Descriptor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// The largest block that any supported GPU launches.
pub const LARGEST_BLOCK: u32 = 1024;

const KEYS: &[&str] = &[
    "target",
    "policy",
    "block-size",
    "max-block-size",
    "max-registers",
    "shared-budget",
    "home",
    "plan",
    "batch-loops",
    "fuse-updates",
    "in-bounds",
    "deny",
];

/// How hard to try.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// Move an object only where the kernel should get faster.
    #[default]
    Speed,
    /// Get scratch to zero wherever that is legal and fits.
    Eliminate,
    /// Only repair.
    Off,
}

/// A home that the user asks for, in place of the cost model's choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    Registers,
    Shared,
    Memory,
}

/// What the user set. Whatever is unset comes from the next source: flags, environment, descriptor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// A built-in descriptor's name, or the path of a `.toml` file.
    pub target: Option<String>,
    pub policy: Option<Policy>,
    /// The user's promise that no block has more threads.
    pub max_block_size: Option<u32>,
    /// The block size to be fastest at. Unlike the promise, it refuses no launch.
    pub block_size: Option<u32>,
    /// The register limit that the user gives the back end, as with `-maxrregcount`.
    pub max_registers: Option<u32>,
    /// Bytes of static shared memory that may be added to a block, even beside dynamic shared memory.
    pub shared_budget: Option<u32>,
    /// The home of every object that can have it.
    pub home: Option<Wish>,
    /// Whether `scratch-batch-loops` runs, where the descriptor has it.
    pub batch_loops: Option<bool>,
    /// Whether `scratch-fuse-updates` does.
    pub fuse_updates: Option<bool>,
    /// The user's promise that no index leaves its array. LLVM IR says so itself, and PTX does not.
    pub in_bounds: Option<bool>,
    /// The path of a plan that `scratch tune` wrote.
    pub plan: Option<String>,
    /// Whether an object left in memory is an error.
    pub deny: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionError(String);

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for OptionError {}

impl Options {
    pub fn from_environment() -> Result<Self, OptionError> {
        let text = std::env::var_os("SCRATCH_OPTIONS").unwrap_or_default();
        let parsed = text.to_str().ok_or_else(|| OptionError("not UTF-8".into())).and_then(str::parse);
        parsed.map_err(|error| OptionError(format!("SCRATCH_OPTIONS: {error}")))
    }

    /// Fills what is unset here from `fallback`.
    pub fn or(self, fallback: Self) -> Self {
        Self {
            target: self.target.or(fallback.target),
            policy: self.policy.or(fallback.policy),
            max_block_size: self.max_block_size.or(fallback.max_block_size),
            block_size: self.block_size.or(fallback.block_size),
            max_registers: self.max_registers.or(fallback.max_registers),
            shared_budget: self.shared_budget.or(fallback.shared_budget),
            home: self.home.or(fallback.home),
            batch_loops: self.batch_loops.or(fallback.batch_loops),
            in_bounds: self.in_bounds.or(fallback.in_bounds),
            fuse_updates: self.fuse_updates.or(fallback.fuse_updates),
            plan: self.plan.or(fallback.plan),
            deny: self.deny.or(fallback.deny),
        }
    }

    /// Fills what is still unset from the descriptor.
    pub fn or_those_of(self, target: &Descriptor) -> Self {
        self.or(Self { policy: Some(target.policy), max_block_size: target.max_block_size, ..Self::default() })
    }

    /// Sets one option from its name and its value as text.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        let key = &*normal(key);
        match key {
            "target" if value.is_empty() => return Err(OptionError("target needs a name or a .toml file".into())),
            "target" => self.target = Some(value.to_owned()),
            "plan" if value.is_empty() => return Err(OptionError("plan needs a file".into())),
            "plan" => self.plan = Some(value.to_owned()),
            "policy" => self.policy = Some(value.parse()?),
            "max-block-size" => self.max_block_size = Some(number(key, value, 1..=LARGEST_BLOCK)?),
            "block-size" => self.block_size = Some(number(key, value, 1..=LARGEST_BLOCK)?),
            "max-registers" => self.max_registers = Some(number(key, value, 1..=512)?),
            "shared-budget" => self.shared_budget = Some(bytes(key, value)?),
            "home" => self.home = Some(value.parse()?),
            "batch-loops" => self.batch_loops = Some(one_of(key, value, &SWITCH)?),
            "in-bounds" => self.in_bounds = Some(one_of(key, value, &SWITCH)?),
            "fuse-updates" => self.fuse_updates = Some(one_of(key, value, &SWITCH)?),
            "deny" => self.deny = Some(one_of(key, value, &SWITCH)?),
            _ => return Err(OptionError(format!("unknown option {key:?}; the options are {}", KEYS.join(", ")))),
        }
        Ok(())
    }
}

impl FromStr for Options {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let mut options = Self::default();
        for item in text.split(';').flat_map(items) {
            let (key, value) = item.split_once(|c: char| c == '=' || c.is_whitespace()).unwrap_or((item, ""));
            let value = value.trim_start().strip_prefix('=').unwrap_or(value).trim();
            options.set(key, if normal(item) == "deny" { "true" } else { value })?;
        }
        Ok(options)
    }
}

fn is_separator(c: char) -> bool {
    c == ',' || c.is_whitespace()
}

/// A comma or a space only parts two options where an option's name follows, since a path may hold either.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let starts_option = |&(at, separator): &(usize, &str)| {
        let word = text[at + separator.len()..].split(|c| is_separator(c) || c == '=').next().unwrap_or_default();
        KEYS.contains(&&*normal(word)) && !text[..at].trim_end().ends_with('=')
    };
    let ends = text.match_indices(is_separator).filter(starts_option).map(|(at, _)| at).chain([text.len()]);
    let items = ends.scan(0, |start, end| Some(text[std::mem::replace(start, end)..end].trim_matches(is_separator)));
    items.filter(|item| !item.is_empty())
}

/// `MAX_BLOCK_SIZE` and `--max-block-size` are `max-block-size`.
fn normal(key: &str) -> String {
    key.trim_start_matches("--").to_ascii_lowercase().replace('_', "-")
}

impl FromStr for Policy {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        one_of("policy", text, &[("speed", Self::Speed), ("eliminate", Self::Eliminate), ("off", Self::Off)])
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Speed => "speed",
            Self::Eliminate => "eliminate",
            Self::Off => "off",
        })
    }
}

impl FromStr for Wish {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        one_of("home", text, &[("registers", Self::Registers), ("shared", Self::Shared), ("memory", Self::Memory)])
    }
}

const SWITCH: [(&str, bool); 4] = [("true", true), ("false", false), ("on", true), ("off", false)];

fn one_of<T: Copy>(key: &str, value: &str, choices: &[(&str, T)]) -> Result<T, OptionError> {
    choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value)).map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        OptionError(format!("{key} must be one of {}, not {value:?}", names.join(", ")))
    })
}

fn number(key: &str, value: &str, range: std::ops::RangeInclusive<u32>) -> Result<u32, OptionError> {
    value.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        OptionError(format!("{key} must be a number from {} to {}, not {value:?}", range.start(), range.end()))
    })
}

/// As in CUDA's own documents, `48K` and `48KB` are 48 KiB.
fn bytes(key: &str, value: &str) -> Result<u32, OptionError> {
    const MOST: u32 = 1 << 20;
    let digits = value.trim_end_matches(char::is_alphabetic);
    let unit = match &*value[digits.len()..].to_ascii_lowercase() {
        "" | "b" => Some(1),
        "k" | "kb" | "kib" => Some(1024),
        _ => None,
    };
    let bytes = unit.and_then(|unit| digits.trim_end().parse::<u32>().ok()?.checked_mul(unit));
    bytes.filter(|&bytes| bytes <= MOST).ok_or_else(|| {
        OptionError(format!("{key} must be a number from 0 to {MOST}, or one of KiB such as 48K, not {value:?}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_every_option() {
        let text = " target=sm_90; policy = eliminate;max-block-size=128;shared-budget=0;home=shared;deny;";
        let expected = Options {
            target: Some("sm_90".into()),
            policy: Some(Policy::Eliminate),
            max_block_size: Some(128),
            shared_budget: Some(0),
            home: Some(Wish::Shared),
            deny: Some(true),
            ..Options::default()
        };
        assert_eq!(text.parse(), Ok(expected));
        assert_eq!("".parse(), Ok(Options::default()));
    }

    #[test]
    fn options_work_as_people_type_them() {
        let clean = "policy=eliminate;block-size=128;shared-budget=49152;deny".parse::<Options>().unwrap();
        for text in [
            "policy=eliminate,block-size=128,shared-budget=48K,deny",
            "policy=eliminate block-size=128 shared-budget=48KiB deny",
            "POLICY=Eliminate, BLOCK_SIZE = 128, Shared-Budget=48 kb, DENY,\r\n",
            "--deny --policy eliminate --block-size=128\t--shared-budget 49152B",
        ] {
            assert_eq!(text.parse().as_ref(), Ok(&clean), "{text}");
        }
        let with_path: Options = "target=My Targets/a,b=c.toml, deny".parse().unwrap();
        assert_eq!((with_path.target.as_deref(), with_path.deny), (Some("My Targets/a,b=c.toml"), Some(true)));
    }

    #[test]
    fn errors_name_the_cause() {
        for (text, cause) in [
            ("polcy=off", "\"polcy\""),
            ("policy=fast", "speed, eliminate, off"),
            ("max-block-size=0", "1 to 1024"),
            ("max-block-size", "1 to 1024"),
            ("shared-budget=48M", "48K"),
            ("shared-budget=4194304K", "48K"),
            ("target=", "needs a name"),
            ("home=\u{1b}[2J", "\\u{1b}"),
        ] {
            let error = text.parse::<Options>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn the_first_source_wins() {
        let flags: Options = "policy=off".parse().unwrap();
        let merged = flags.or("policy=eliminate;max-block-size=64".parse().unwrap());
        assert_eq!((merged.policy, merged.max_block_size), (Some(Policy::Off), Some(64)));
    }
}
