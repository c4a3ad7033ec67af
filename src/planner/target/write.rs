//! Writes descriptors as TOML.

use super::keys::{self, Key};
use super::{Descriptor, FORMAT, TargetError, load};
use toml::Value;

impl Descriptor {
    /// A complete descriptor, which extends nothing and loads as this one.
    pub fn to_toml(&self) -> Result<String, TargetError> {
        toml::to_string(self).map_err(|error| TargetError(error.to_string()))
    }
}

/// A descriptor that extends `base` and changes nothing yet: each key is a comment, with its meaning and its value.
pub fn template(name: &str, base: &str) -> Result<String, TargetError> {
    let inherited = Value::try_from(load(base)?).map_err(|error| TargetError(error.to_string()))?;
    let own = [("format", Value::from(FORMAT)), ("name", name.into()), ("extends", base.into())];
    let mut text = String::from(
        "# A target for scratch. To change a key, remove the # before it; the values shown are the inherited ones.\n\
         # `scratch target check FILE` tests the result, and `--target FILE` uses it.\n\n",
    );
    for (key, value) in &own {
        text += &format!("{key} = {value}\n");
    }
    for Key { path, description, is_section, choices } in keys::all() {
        if own.iter().any(|(key, _)| *key == path) {
            continue;
        }
        text.push('\n');
        text.extend(description.lines().map(|line| format!("## {line}\n")));
        if !choices.is_empty() {
            text += &format!("## One of {}.\n", choices.join(", "));
        }
        let key = keys::split(&path).1;
        text += &match (is_section, path.split('.').try_fold(&inherited, |table, part| table.get(part))) {
            (true, Some(_)) => format!("[{path}]\n"),
            (true, None) => format!("## [{path}]\n"),
            (false, Some(value)) => format!("# {key} = {}\n", value.to_string().replace('\n', "\n# ")),
            (false, None) => format!("## {key} is not set.\n"),
        };
    }
    Ok(text)
}
