//! Options, as written in pass parameters and in `SCRATCH_OPTIONS`: `policy=eliminate;max-block-size=128`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// The largest block that any supported GPU launches.
pub const LARGEST_BLOCK: u32 = 1024;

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
    /// Bytes of static shared memory that may be added to a block, even beside dynamic shared memory.
    pub shared_budget: Option<u32>,
    /// The home of every object that can have it.
    pub home: Option<Wish>,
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
            shared_budget: self.shared_budget.or(fallback.shared_budget),
            home: self.home.or(fallback.home),
            deny: self.deny.or(fallback.deny),
        }
    }

    /// Sets one option from its name and its value as text.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        match key {
            "target" if value.is_empty() => return Err(OptionError("target needs a name or a .toml file".into())),
            "target" => self.target = Some(value.to_owned()),
            "policy" => self.policy = Some(value.parse()?),
            "max-block-size" => self.max_block_size = Some(number(key, value, 1..=LARGEST_BLOCK)?),
            "shared-budget" => self.shared_budget = Some(number(key, value, 0..=1 << 20)?),
            "home" => self.home = Some(value.parse()?),
            "deny" => self.deny = Some(one_of(key, value, &[("true", true), ("false", false)])?),
            _ => {
                let known = "target, policy, max-block-size, shared-budget, home, deny";
                return Err(OptionError(format!("unknown option {key:?}; the options are {known}")));
            }
        }
        Ok(())
    }
}

impl FromStr for Options {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let mut options = Self::default();
        for item in text.split(';').map(str::trim).filter(|item| !item.is_empty()) {
            let (key, value) = item.split_once('=').unwrap_or((item, if item == "deny" { "true" } else { "" }));
            options.set(key.trim(), value.trim())?;
        }
        Ok(options)
    }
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

fn one_of<T: Copy>(key: &str, value: &str, choices: &[(&str, T)]) -> Result<T, OptionError> {
    choices.iter().find(|(name, _)| *name == value).map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        OptionError(format!("{key} must be one of {}, not {value:?}", names.join(", ")))
    })
}

fn number(key: &str, value: &str, range: std::ops::RangeInclusive<u32>) -> Result<u32, OptionError> {
    value.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        OptionError(format!("{key} must be a number from {} to {}, not {value:?}", range.start(), range.end()))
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
        };
        assert_eq!(text.parse(), Ok(expected));
        assert_eq!("".parse(), Ok(Options::default()));
    }

    #[test]
    fn errors_name_the_cause() {
        for (text, cause) in [
            ("polcy=off", "\"polcy\""),
            ("policy=fast", "speed, eliminate, off"),
            ("max-block-size=0", "1 to 1024"),
            ("max-block-size", "1 to 1024"),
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
