//! Cuts PTX into tokens, each a slice of the text.

use crate::Error;

pub struct Tokens<'a> {
    text: &'a str,
    /// The next token; empty at the end of the text.
    pub next: &'a str,
    /// Where the last token taken ends.
    pub taken: usize,
}

fn continues_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

pub fn is_name(token: &str) -> bool {
    token.bytes().next().is_some_and(|first| first.is_ascii_alphabetic() || b"_$%".contains(&first))
}

pub fn integer(token: &str) -> Option<i64> {
    let digits = token.strip_suffix('U').unwrap_or(token);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', _, ..] => (&digits[1..], 8),
        _ => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(u64::cast_signed)
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self, Error> {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut tokens = Self { text, next: &text[start..start], taken: 0 };
        tokens.take()?;
        Ok(tokens)
    }

    /// Where the next token starts.
    pub fn position(&self) -> usize {
        super::span(self.text, self.next).start
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.taken.max(start)]
    }

    pub fn between(&self, first: &str, last: &str) -> &'a str {
        &self.text[super::span(self.text, first).start..super::span(self.text, last).end]
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.text, if self.next.is_empty() { self.taken } else { self.position() }, message)
    }

    pub fn error_at(&self, token: &str, message: String) -> Error {
        Error::at(self.text, super::span(self.text, token).start, message)
    }

    pub fn expected(&self, what: &str) -> Error {
        if self.next.is_empty() {
            return self.error(format!("expected {what}, but the text ends"));
        }
        self.error(format!("expected {what}, not {:?}", self.next.chars().take(40).collect::<String>()))
    }

    pub fn take(&mut self) -> Result<&'a str, Error> {
        let token = self.next;
        self.taken = super::span(self.text, token).end;
        let start = self.skip_blanks(self.taken)?;
        self.next = &self.text[start..self.token_end(start)?];
        Ok(token)
    }

    pub fn accept(&mut self, token: &str) -> Result<bool, Error> {
        Ok(self.next == token && self.take().map(|_| true)?)
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.accept(token)? { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn name(&mut self) -> Result<&'a str, Error> {
        if is_name(self.next) { self.take() } else { Err(self.expected("a name")) }
    }

    pub fn number(&mut self) -> Result<u64, Error> {
        let number = integer(self.next).ok_or_else(|| self.expected("a number"))?;
        self.take().map(|_| number.cast_unsigned())
    }

    /// Takes tokens up to and with `end`.
    pub fn skip_past(&mut self, end: &str, mut visit: impl FnMut(&'a str)) -> Result<(), Error> {
        while !self.accept(end)? {
            if self.next.is_empty() {
                return Err(self.expected(&format!("`{end}`")));
            }
            visit(self.take()?);
        }
        Ok(())
    }

    fn skip_blanks(&self, mut at: usize) -> Result<usize, Error> {
        loop {
            at = match &self.text.as_bytes()[at..] {
                // NVRTC counts the terminator as part of its output.
                [b' ' | b'\t'..=b'\r' | 0, ..] => at + 1,
                [b'/', b'/', ..] => self.text[at..].find('\n').map_or(self.text.len(), |length| at + length),
                [b'/', b'*', ..] => {
                    let length = self.text[at + 2..].find("*/");
                    at + 4 + length.ok_or_else(|| Error::at(self.text, at, "this comment does not end"))?
                }
                _ => return Ok(at),
            };
        }
    }

    fn token_end(&self, start: usize) -> Result<usize, Error> {
        let bytes = self.text.as_bytes();
        let Some(&first) = bytes.get(start) else { return Ok(start) };
        let mut end = start + 1;
        if first == b'"' {
            loop {
                match bytes.get(end) {
                    Some(b'"') => return Ok(end + 1),
                    None | Some(b'\n') => return Err(Error::at(self.text, start, "this string does not end")),
                    Some(b'\\') => end += 2,
                    Some(_) => end += 1,
                }
            }
        }
        if !first.is_ascii_graphic() {
            let found = self.text[start..].chars().next().unwrap_or_default();
            return Err(Error::at(self.text, start, format!("{found:?} cannot appear in PTX")));
        }
        if continues_word(first) || first == b'%' || first == b'.' {
            // An opcode is one token with all its modifiers, but `.reg.b32` is two directives.
            loop {
                end += match bytes[end..] {
                    [byte, ..] if continues_word(byte) || (byte == b'.' && first != b'.') => 1,
                    [b':', b':', ..] => 2,
                    _ => break,
                };
            }
        }
        Ok(end)
    }
}
