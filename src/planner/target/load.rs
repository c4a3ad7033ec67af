//! Reads a descriptor and the ones it extends, and traces each problem to its file, line and key.

use super::{Descriptor, FORMAT, keys};
use crate::text::{printable, shortened, suggestion};
use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use toml::de::DeTable;
use toml::{Table, Value};

/// The largest descriptor file.
pub const MAX_DESCRIPTOR_BYTES: usize = 1 << 20;
/// How many descriptors one may extend, directly or not.
pub const MAX_EXTENDS_DEPTH: usize = 16;

const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/targets.rs"));

/// The keys that were added to the format after its release, which every descriptor therefore inherits.
static DEFAULTS: LazyLock<Table> =
    LazyLock::new(|| include_str!("../targets/common/defaults.toml").parse().expect("the defaults are TOML"));

pub(super) fn default_section<T: serde::de::DeserializeOwned>(name: &str) -> T {
    DEFAULTS[name].clone().try_into().expect("the defaults hold every key of their sections")
}

/// Why a descriptor cannot be used. Its text is fit for a terminal.
#[derive(Debug)]
pub struct TargetError(pub(super) String);

impl std::fmt::Display for TargetError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&printable(&self.0))
    }
}

impl std::error::Error for TargetError {}

pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    BUILTIN.iter().map(|&(name, _)| name)
}

/// The name of the built-in descriptor for a processor: its own, else its nearest relative's.
pub fn nearest(processor: &str) -> Option<&'static str> {
    static RELATIVES: LazyLock<BTreeMap<String, Vec<String>>> =
        LazyLock::new(|| toml::from_str(include_str!("../targets/common/relatives.toml")).expect("these are lists"));
    let is_relative = |name: &str| RELATIVES.get(name).is_some_and(|list| list.iter().any(|it| it == processor));
    builtin_names().find(|name| *name == processor || is_relative(name))
}

/// Loads a built-in descriptor by its name or a processor's, or a `.toml` file.
pub fn load(name: &str) -> Result<Descriptor, TargetError> {
    Layers::read(name)?.descriptor()
}

/// A descriptor, then each one that it extends.
pub struct Layers(Vec<Layer>);

impl Layers {
    pub fn read(name: &str) -> Result<Self, TargetError> {
        let mut layers = Vec::new();
        let mut layer = Source::find(name, Path::new("")).map_err(TargetError)?.parse()?;
        while let Some(parent) = layer.table.remove("extends") {
            let refuse = |problem: &str| layer.error("extends", problem);
            let parent = parent.as_str().ok_or_else(|| refuse("must be a built-in target's name or a path"))?;
            let folder = layer.source.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
            let parent = Source::find(parent, folder).map_err(|problem| refuse(&problem))?;
            if layers.iter().chain([&layer]).any(|child| child.source.is_same_file(&parent)) {
                return Err(refuse(&format!("{} would extend itself", parent.label)));
            }
            if layers.len() == MAX_EXTENDS_DEPTH {
                return Err(refuse(&format!("the chain is longer than the limit of {MAX_EXTENDS_DEPTH}")));
            }
            layers.push(std::mem::replace(&mut layer, parent.parse()?));
        }
        layers.push(layer);
        Ok(Self(layers))
    }

    pub fn descriptor(&self) -> Result<Descriptor, TargetError> {
        let mut merged = DEFAULTS.clone();
        for layer in self.0.iter().rev() {
            merge(&mut merged, layer.table.clone());
        }
        let descriptor: Descriptor = serde_path_to_error::deserialize(Value::Table(merged)).map_err(|error| {
            let (key, problem) = keys::reword(&error.path().to_string(), error.inner().message());
            self.error(&key, &problem)
        })?;
        descriptor.validate().map_err(|(key, problem)| self.error(key, &problem))?;
        Ok(descriptor)
    }

    /// A problem with the dotted `key`, at the line that sets it, or else at its section.
    pub fn error(&self, key: &str, problem: &str) -> TargetError {
        let enclosing = std::iter::successors(Some(key), |key| Some(key.rsplit_once('.')?.0));
        let mut places = enclosing.flat_map(|part| self.0.iter().filter_map(|layer| Some((layer, layer.find(part)?))));
        let (layer, offset) = places.next().map_or((&self.0[0], None), |(layer, offset)| (layer, Some(offset)));
        layer.source.error(offset, &format!("{}: {problem}", shortened(key, 100)))
    }
}

fn merge(base: &mut Table, own: Table) {
    for (key, value) in own {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(value)) => merge(inner, value),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

struct Layer {
    source: Source,
    table: Table,
}

impl Layer {
    /// Where in the text the dotted `key` is written.
    fn find(&self, key: &str) -> Option<usize> {
        let root = DeTable::parse(&self.source.text).ok()?;
        let (mut table, mut offset) = (Some(root.get_ref()), None);
        for part in key.split('.') {
            let part = part.split_once('[').map_or(part, |(array, _)| array);
            let (name, value) = table?.iter().find(|(name, _)| name.get_ref() == part)?;
            (table, offset) = (value.get_ref().as_table(), Some(name.span().start));
        }
        offset
    }

    fn error(&self, key: &str, problem: &str) -> TargetError {
        self.source.error(self.find(key), &format!("{key}: {problem}"))
    }
}

struct Source {
    label: String,
    /// Absent for a built-in descriptor.
    path: Option<PathBuf>,
    text: String,
}

impl Source {
    /// A relative path starts at `folder`.
    fn find(name: &str, folder: &Path) -> Result<Self, String> {
        let processor = name.to_ascii_lowercase();
        if let Some(&(name, text)) = BUILTIN.iter().find(|(builtin, _)| *builtin == processor) {
            return Ok(Self { label: format!("<built-in {name}>"), path: None, text: text.to_owned() });
        }
        let path = folder.join(name);
        if let Some(relative) = nearest(&processor)
            && !path.is_file()
        {
            // The relative's PTX version may be too old, and LLVM knows the least that will do.
            let text = format!("extends = {relative:?}\nprocessor = {processor:?}\nfeatures = \"\"\n");
            return Ok(Self { label: format!("<built-in {name}>"), path: None, text });
        }
        if !name.contains(['.', '/']) && !path.is_file() {
            let (hint, name) = (suggestion(name, builtin_names()), shortened(name, 100));
            return Err(format!("no built-in target is named {name:?} (see `scratch target list`){hint}"));
        }
        let label = shortened(&path.display().to_string(), 500);
        let text = read_repeatably(&path).map_err(|error| format!("cannot read {label}: {error}"))?;
        Ok(Self { label, path: Some(path), text })
    }

    fn is_same_file(&self, other: &Self) -> bool {
        let real = |source: &Self| source.path.as_deref()?.canonicalize().ok();
        real(self).is_some_and(|path| Some(path) == real(other))
    }

    fn parse(self) -> Result<Layer, TargetError> {
        let mut table = self.text.parse::<Table>().map_err(|error| {
            let offset = error.span().map(|span| span.start);
            let line = offset.and_then(|offset| self.text.lines().nth(self.line_of(offset) - 1)).unwrap_or_default();
            self.error(offset, &format!("not TOML: {}, in {:?}", error.message(), shortened(line.trim(), 100)))
        })?;
        // A file without a name must not pass for the descriptor that it extends.
        if let Some(stem) = self.path.as_deref().and_then(Path::file_stem) {
            table.entry("name").or_insert_with(|| stem.to_string_lossy().as_ref().into());
        }
        let layer = Layer { source: self, table };
        // Checked first, since a later format's keys would only look misspelt.
        match layer.table.get("format").and_then(Value::as_integer) {
            Some(format) if format != i64::from(FORMAT) => {
                Err(layer.error("format", &format!("is {format}, but this release reads format {FORMAT}")))
            }
            _ => Ok(layer),
        }
    }

    fn line_of(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    fn error(&self, offset: Option<usize>, message: &str) -> TargetError {
        let line = offset.map(|offset| format!(":{}", self.line_of(offset))).unwrap_or_default();
        TargetError(format!("{}{line}: {}", self.label, shortened(message, 1000)))
    }
}

/// Each pass loads its descriptor, but a pipe such as `<(scratch target show gfx942)` can be read only once.
fn read_repeatably(path: &Path) -> std::io::Result<String> {
    static PIPED: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());
    if path.is_file() {
        return read_within_limit(path);
    }
    match PIPED.lock().unwrap_or_else(PoisonError::into_inner).entry(path.to_owned()) {
        Entry::Occupied(earlier) => Ok(earlier.get().clone()),
        Entry::Vacant(place) => Ok(place.insert(read_within_limit(path)?).clone()),
    }
}

fn read_within_limit(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_DESCRIPTOR_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_DESCRIPTOR_BYTES {
        return Err(std::io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            MAX_DESCRIPTOR_BYTES >> 20
        )));
    }
    String::from_utf8(bytes).map_err(|_| std::io::Error::other("it is not UTF-8, which TOML requires"))
}
