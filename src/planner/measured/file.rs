//! `scratch-plan.toml`: what was measured to be fastest, kernel by kernel.

use super::gpu_of;
use crate::facts::Facts;
use crate::options::LARGEST_BLOCK;
use crate::{Guard, Placement, Plan};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::Path;
use toml::Spanned;

const VERSION: u32 = 1;

/// Its entries are in the order of their identities, so that a diff shows only what changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanFile(Vec<Entry>);

/// With only its identity, an entry leaves the kernel alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Entry {
    /// The symbol.
    pub name: String,
    /// [`Facts::digest`] of the kernel that was measured.
    pub code: String,
    /// The processor that it was compiled for.
    pub target: String,
    /// For the reader.
    pub gpu: Option<String>,
    pub gain: Option<f64>,
    /// The hint that it was planned with.
    pub block_size: Option<u32>,
    /// Whether `homes` is for the kernel after the plugin's usual unrolling and batching.
    #[serde(default)]
    pub reshaped: bool,
    /// These four are as in [`Plan`].
    pub threads: Option<u32>,
    pub guard: Option<Guard>,
    pub turns: Option<u32>,
    pub turns_grid: Option<u32>,
    pub max_registers: Option<u32>,
    /// Whether ptxas may spill to shared memory.
    #[serde(default)]
    pub shared_spills: bool,
    /// The objects that move.
    #[serde(default)]
    pub homes: BTreeMap<String, Placement>,
}

#[derive(Deserialize)]
struct Header {
    version: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    kernel: Vec<Spanned<Entry>>,
}

impl PlanFile {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.identity().cmp(&b.identity()));
        Self(entries)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let text = std::fs::read_to_string(path).map_err(|error| format!("plan {}: {error}", path.display()))?;
        Self::parse(&text).map_err(|(line, cause)| format!("plan {}, line {line}: {cause}", path.display()))
    }

    /// An error comes with its line.
    pub(super) fn parse(text: &str) -> Result<Self, (usize, String)> {
        let line = |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let located =
            |error: toml::de::Error| (line(error.span().map_or(0, |span| span.start)), error.message().into());
        // Another version may have other keys, so this comes first.
        let Header { version } = toml::from_str(text).map_err(located)?;
        if *version.get_ref() != VERSION {
            return Err((line(version.span().start), format!("this scratch reads version {VERSION}, not {version}")));
        }
        let Contents { kernel, .. } = toml::from_str(text).map_err(located)?;
        let mut seen = HashSet::new();
        for entry in &kernel {
            let at = |cause: String| (line(entry.span().start), cause);
            let entry = entry.get_ref();
            if !seen.insert(entry.identity()) {
                return Err(at(format!("{:?} has an entry for this code and target already", entry.name)));
            }
            for (key, value) in [("block-size", entry.block_size), ("threads", entry.threads), ("turns", entry.turns)] {
                if value.is_some_and(|value| !(1..=LARGEST_BLOCK).contains(&value)) {
                    return Err(at(format!("{key} must be from 1 to {LARGEST_BLOCK}")));
                }
            }
        }
        Ok(Self::new(kernel.into_iter().map(Spanned::into_inner).collect()))
    }

    /// With `newer`'s entries in place of those for the same names and targets.
    pub fn updated(mut self, newer: &Self) -> Self {
        self.0.retain(|old| {
            !newer.0.iter().any(|new| (&new.name, gpu_of(&new.target)) == (&old.name, gpu_of(&old.target)))
        });
        self.0.extend(newer.0.iter().cloned());
        Self::new(self.0)
    }
}

/// The text of the file. `toml` would spread each placement over several tables, so the lines are laid out here.
impl fmt::Display for PlanFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "# Measured by `scratch tune`. The option plan=FILE applies it.\nversion = {VERSION}")?;
        for entry in &self.0 {
            writeln!(f, "\n# {}\n[[kernel]]", entry.describe().escape_debug())?;
            let set = |is_set: bool| is_set.then_some(true);
            for (key, value) in [
                ("name", inline(&entry.name)),
                ("code", inline(&entry.code)),
                ("target", inline(&entry.target)),
                ("gpu", inline(&entry.gpu)),
                ("gain", inline(entry.gain)),
                ("block-size", inline(entry.block_size)),
                ("reshaped", inline(set(entry.reshaped))),
                ("threads", inline(entry.threads)),
                ("guard", inline(entry.guard)),
                ("turns", inline(entry.turns)),
                ("turns-grid", inline(entry.turns_grid)),
                ("max-registers", inline(entry.max_registers)),
                ("shared-spills", inline(set(entry.shared_spills))),
            ] {
                value.map_or(Ok(()), |value| writeln!(f, "{key} = {value}"))?;
            }
            for (id, home) in &entry.homes {
                writeln!(f, "homes.{} = {}", toml::Value::from(id.as_str()), inline(home).ok_or(fmt::Error)?)?;
            }
        }
        Ok(())
    }
}

/// Absent for `None`.
fn inline(value: impl Serialize) -> Option<toml::Value> {
    toml::Value::try_from(value).ok()
}

impl Entry {
    pub(super) fn identity(&self) -> (&str, &str, &str) {
        (&self.name, &self.target, &self.code)
    }

    pub fn moves_anything(&self) -> bool {
        self.homes.values().any(|&home| home != Placement::Memory)
    }

    pub fn changes_anything(&self) -> bool {
        self.moves_anything() || self.reshaped || self.max_registers.is_some() || self.shared_spills
    }

    pub(super) fn with_plan(self, plan: &Plan) -> Self {
        let homes = plan.objects.iter().cloned().zip(plan.placements.iter().copied());
        Self {
            homes: homes.filter(|&(_, home)| home != Placement::Memory).collect(),
            threads: (plan.threads > 0).then_some(plan.threads),
            guard: (plan.guard != Guard::None).then_some(plan.guard),
            turns: (plan.turns > 1).then_some(plan.turns),
            turns_grid: (plan.turns_grid > 0).then_some(plan.turns_grid),
            ..self
        }
    }

    /// Not yet checked.
    pub(super) fn plan(&self, facts: &Facts) -> Result<Plan, String> {
        let objects = facts.object_ids();
        if let Some(unknown) = self.homes.keys().find(|id| !objects.contains(id)) {
            return Err(format!("it has no object {unknown:?}"));
        }
        let placements = objects.iter().map(|id| self.homes.get(id).copied().unwrap_or_default()).collect();
        let (threads, guard, turns) =
            (self.threads.unwrap_or(0), self.guard.unwrap_or_default(), self.turns.unwrap_or(1));
        Ok(Plan { objects, placements, threads, guard, turns, turns_grid: self.turns_grid.unwrap_or(0) })
    }

    /// In a few words, such as `16B to registers, at most 40 registers`.
    pub fn describe(&self) -> String {
        let mut moves: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (id, home) in &self.homes {
            let home = match home {
                Placement::Memory => continue,
                Placement::Interleaved(rows) if home.is_split() => format!("split at {}B", rows.split),
                Placement::Interleaved(_) => "to shared".into(),
                Placement::Slab { .. } => "to a slab".into(),
                Placement::Origin => "read in place".into(),
                Placement::Selects | Placement::Vector { .. } | Placement::VgprSpace { .. } => "to registers".into(),
            };
            moves.entry(home).or_default().push(id.split('.').next().unwrap_or(id));
        }
        let moved = moves.iter().map(|(home, objects)| match objects.len() {
            ..4 => format!("{} {home}", objects.join("+")),
            count => format!("{count} objects {home}"),
        });
        let others = [
            self.reshaped.then(|| "reshaped".into()),
            self.threads
                .filter(|&threads| self.turns.is_some() && Some(threads) < self.block_size)
                .map(|threads| format!("turns of {threads} threads")),
            self.max_registers.map(|cap| format!("at most {cap} registers")),
            self.shared_spills.then(|| "spills to shared".into()),
        ];
        let parts: Vec<_> = moved.chain(others.into_iter().flatten()).collect();
        if parts.is_empty() { "left alone".into() } else { parts.join(", ") }
    }
}
