//! Helpers for messages that quote a user's text.

/// Escapes what a terminal would act on. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    let reorders_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && c != '\n' && c != '\t') || reorders_text(c) {
            escaped.extend(c.escape_unicode());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// At most `limit` characters of `text`, with an ellipsis if there were more.
pub fn shortened(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// `; did you mean "x"?` for the candidate nearest to `word`, or nothing if none is near.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word = shortened(word, 100).to_lowercase();
    let scored = candidates.into_iter().map(|name| (strsim::damerau_levenshtein(&word, &name.to_lowercase()), name));
    let nearest = scored.filter(|&(distance, name)| distance <= name.len().max(word.chars().count()) / 2).min();
    nearest.map_or_else(String::new, |(_, name)| format!("; did you mean {name:?}?"))
}
