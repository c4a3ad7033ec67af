//! Finds a variable's name in the source. clang keeps no names in the IR, and for CUDA none in optimised debug info, but
//! it does say where each declaration starts.

use crate::report::Location;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The files read so far. One that cannot be read is empty.
#[derive(Default)]
pub struct Sources(HashMap<PathBuf, Vec<u8>>);

impl Sources {
    /// `mention` is a use of the variable, which tells it from others in the same declaration.
    pub fn name(&mut self, declared: &Location, mention: Option<&Location>) -> Option<String> {
        let mut names = declared_names(&self.text_at(declared)?);
        if names.len() > 1 {
            let text = self.text_at(mention?)?;
            names.retain(|name| name == first_word(&text));
        }
        names.pop()
    }

    fn text_at(&mut self, at: &Location) -> Option<String> {
        const LONGEST_DECLARATION: usize = 1024;
        let read = |path: &PathBuf| if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
        let file = self.0.entry(Path::new(&at.directory).join(&at.file)).or_insert_with_key(read);
        let lines = file.split_inclusive(|&byte| byte == b'\n').skip(at.line.checked_sub(1)? as usize);
        let bytes: Vec<_> =
            lines.flatten().skip(at.column.checked_sub(1)? as usize).take(LONGEST_DECLARATION).copied().collect();
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn first_word(text: &str) -> &str {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default()
}

/// The names in the C or C++ declaration that `text` starts with. An argument that is a plain name gives that name.
fn declared_names(mut text: &str) -> Vec<String> {
    let (mut names, mut words, mut depth, mut is_named) = (Vec::new(), Vec::new(), 0, false);
    while let Some(sign) = text.chars().next() {
        let word = first_word(text);
        text = &text[word.len().max(sign.len_utf8())..];
        let is_attribute =
            sign == '(' && words.last().is_some_and(|it: &&str| it.starts_with("__") || *it == "alignas");
        if depth == 0 && !is_named {
            if !word.is_empty() {
                words.push(word);
            } else if is_attribute || (sign == ':' && text.starts_with(':')) {
                words.pop();
                text = text.strip_prefix(':').unwrap_or(text);
            } else if matches!(sign, ',' | ')') && names.is_empty() && words.len() == 1 {
                return vec![words[0].to_owned()];
            } else if "[({=,;".contains(sign) && words.len() > usize::from(names.is_empty()) && words[0] != "return" {
                names.extend(words.pop().map(str::to_owned));
                is_named = true;
            } else if !sign.is_whitespace() && !"*&<".contains(sign) {
                break;
            }
        }
        match sign {
            '(' | '[' | '{' => depth += 1,
            '<' if !is_named => depth += 1,
            '>' if !is_named => depth -= 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ',' if depth == 0 => (words, is_named) = (Vec::new(), false),
            ')' | ';' if depth == 0 => break,
            _ => {}
        }
    }
    names
}

#[test]
fn declarations_give_their_names_and_other_code_gives_none() {
    for (text, names) in [
        ("int counts[16] = {1, 2}; int other;", "counts"),
        ("unsigned cells[4][4], *row[4];", "cells row"),
        ("std::array<pair<int, int>, 4> best{}, next;", "best next"),
        ("__align__(16) const float\r\n  größe[f(1, 2)];", "größe"),
        ("struct walker w = {0, {a, b}};", "w"),
        ("Stack stack(depth, 2);", "stack"),
        ("taps, level, width); }", "taps"),
        ("printf(\"%d\", a, b);", ""),
        ("std::sort(a, b);", ""),
        ("return pick(a);", ""),
        ("DECLARE(a, 16);", ""),
        ("a[i] = b;", ""),
    ] {
        assert_eq!(declared_names(text).join(" "), names, "{text}");
    }
}
