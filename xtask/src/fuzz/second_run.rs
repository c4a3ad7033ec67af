//! Tells whether running the passes again changed a module.

use anyhow::{Result, bail};
use std::borrow::Cow;
use std::collections::HashMap;

pub(super) const CHANGED: &str = "a second run changes the module";

pub fn unchanged(first: &str, second: &str) -> Result<()> {
    match lines(first).zip(lines(second)).find(|(before, after)| before != after) {
        Some((before, after)) => bail!("{CHANGED}\n`{before}` becomes `{after}`"),
        None => Ok(()),
    }
}

/// A module's lines, less what `opt` changes by itself: it reorders metadata attachments and the predecessors listed in
/// comments, resets the attributes of declarations and so renumbers the groups, and appends to the target features.
fn lines(module: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let groups: HashMap<&str, &str> = (module.lines())
        .filter_map(|line| up_to(line.strip_prefix("attributes ")?, "\"target-features\"").split_once(" = "))
        .collect();
    let code = module.lines().filter(|line| !line.starts_with("attributes "));
    let code = code.map(|line| up_to(line, if line.starts_with("declare ") { "(" } else { ";" }));
    code.chain(["the end"]).map(move |line| {
        if !line.contains(" #") && !line.contains(", !") {
            return line.into();
        }
        let mut pieces: Vec<&str> = line.split(", !").collect();
        pieces[1..].sort_unstable();
        let words = pieces.iter().flat_map(|piece| piece.split(' '));
        words.map(|word| *groups.get(word).unwrap_or(&word)).collect::<Vec<_>>().join(" ").into()
    })
}

fn up_to<'a>(line: &'a str, mark: &str) -> &'a str {
    line.split_once(mark).map_or(line, |(start, _)| start)
}
