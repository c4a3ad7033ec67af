//! Reads a descriptor and the ones it extends.

use super::Descriptor;
use toml::{Table, Value};

const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/targets.rs"));

#[derive(Debug)]
pub struct TargetError(pub(super) String);

impl std::fmt::Display for TargetError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for TargetError {}

pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    BUILTIN.iter().map(|&(name, _)| name)
}

/// Loads a built-in descriptor by name, or a `.toml` file.
pub fn load(name: &str) -> Result<Descriptor, TargetError> {
    let descriptor: Descriptor = table(name)?.try_into().map_err(|error| TargetError(format!("{name}: {error}")))?;
    descriptor.validate().map_err(|(key, problem)| TargetError(format!("{name}: {key} {problem}")))?;
    Ok(descriptor)
}

fn table(name: &str) -> Result<Table, TargetError> {
    let text = match BUILTIN.iter().find(|(builtin, _)| *builtin == name) {
        Some((_, text)) => text.to_string(),
        None => std::fs::read_to_string(name).map_err(|error| TargetError(format!("{name}: {error}")))?,
    };
    let mut own: Table = text.parse().map_err(|error| TargetError(format!("{name}: {error}")))?;
    let Some(Value::String(parent)) = own.remove("extends") else { return Ok(own) };
    let mut merged = table(&parent)?;
    merge(&mut merged, own);
    Ok(merged)
}

fn merge(base: &mut Table, own: Table) {
    for (key, value) in own {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(value)) => merge(inner, value),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
