//! Finds the source text that a location points to.

use annotate_snippets::{Annotation, AnnotationKind, Element, Origin, Snippet};
use scratch_planner::report::Location;
use scratch_planner::text::printable;
use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

const MAX_SOURCE_BYTES: u64 = 64 << 20;

/// A place to point at.
pub struct Mark<'a> {
    pub location: &'a Location,
    /// The word to underline, if it is on the line.
    pub word: &'a str,
    pub kind: AnnotationKind,
    pub label: &'a str,
}

/// The source files, each read once.
pub struct Sources(HashMap<PathBuf, Option<String>>);

impl Sources {
    pub fn read<'a>(locations: impl Iterator<Item = &'a Location>) -> Self {
        let mut files = HashMap::new();
        for location in locations {
            // The second serves a module that was built in another folder.
            files
                .entry(full_path(location))
                .or_insert_with_key(|path| read(path).or_else(|| read(location.file.as_ref())));
        }
        Self(files)
    }

    /// A snippet for each file among `marks`, or only the place where its text is not at hand.
    pub fn show<'a>(&'a self, marks: &[Mark<'a>]) -> Vec<Element<'a>> {
        let mut elements = Vec::new();
        for marks in marks.chunk_by(|a, b| full_path(a.location) == full_path(b.location)) {
            let Location { file, line, .. } = marks[0].location;
            let text = self.0.get(&full_path(marks[0].location)).and_then(Option::as_deref).unwrap_or_default();
            let place = || Origin::path(printable(file)).line(*line as usize).into();
            elements.push(snippet(text, marks).map_or_else(place, |snippet| snippet.path(printable(file)).into()));
        }
        elements
    }

    /// Whether nothing had a location.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, location: &Location) -> bool {
        let text = self.0.get(&full_path(location)).and_then(Option::as_deref);
        text.is_some_and(|text| line_range(text, location.line).is_some())
    }
}

/// Holds only the lines from the first mark to the last, since the renderer works through all that it is given.
fn snippet<'a>(text: &'a str, marks: &[Mark<'a>]) -> Option<Snippet<'a, Annotation<'a>>> {
    let lines = || marks.iter().map(|mark| mark.location.line);
    let (first, last) = (lines().min()?, lines().max()?);
    let (start, end) = (line_range(text, first)?.start, line_range(text, last)?.end);
    let annotation =
        |mark: &Mark<'a>| span(text, mark).map(|at| mark.kind.span(at.start - start..at.end - start).label(mark.label));
    let annotations: Vec<_> = marks.iter().map(annotation).collect::<Option<_>>()?;
    Some(Snippet::source(&text[start..end]).line_start(first as usize).annotations(annotations))
}

fn full_path(location: &Location) -> PathBuf {
    Path::new(&location.directory).join(&location.file)
}

/// Debug info can name anything, such as a pipe that would never end.
fn read(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|file| file.is_file() && (1..=MAX_SOURCE_BYTES).contains(&file.len()))?;
    let text = String::from_utf8_lossy(&fs::read(path).ok()?).into_owned();
    // The renderer makes the other control characters visible.
    Some(text.replace(|c| ('\u{80}'..='\u{9f}').contains(&c), "\u{bf}"))
}

fn line_range(text: &str, line: u32) -> Option<Range<usize>> {
    let found = text.lines().nth((line as usize).checked_sub(1)?)?;
    let start = found.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + found.len())
}

/// The mark's word, else the word at its column, else the whole line.
fn span(text: &str, mark: &Mark) -> Option<Range<usize>> {
    let range = line_range(text, mark.location.line)?;
    let line = &text[range.clone()];
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let at_column = || {
        let start = (mark.location.column as usize).checked_sub(1)?;
        let rest = line.get(start..)?;
        let length = rest.find(|c| !in_word(c)).unwrap_or(rest.len()).max(rest.chars().next()?.len_utf8());
        Some(start..start + length)
    };
    let at_word = || {
        let mut places = line.match_indices(mark.word).map(|(start, word)| start..start + word.len());
        places.find(|at| !at.is_empty() && !line[..at.start].ends_with(in_word) && !line[at.end..].starts_with(in_word))
    };
    let within = at_word().or_else(at_column).unwrap_or(line.len() - line.trim_start().len()..line.len());
    Some(range.start + within.start..range.start + within.end)
}
