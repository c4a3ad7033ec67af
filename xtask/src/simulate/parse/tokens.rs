//! Splits a line of IR into tokens.

use anyhow::{Context, Result, ensure};
use std::str::FromStr;

/// A cursor over one line. The empty token marks the end, which a comment also is.
#[derive(Clone)]
pub struct Tokens<'a> {
    current: &'a str,
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        let mut tokens = Self { current: "", rest: line };
        tokens.take();
        tokens
    }

    pub fn peek(&self) -> &'a str {
        self.current
    }

    /// The text after the token that `peek` shows.
    pub fn remainder(&self) -> &'a str {
        self.rest
    }

    pub fn take(&mut self) -> &'a str {
        let bytes = self.rest.as_bytes();
        let mut start = 0;
        while start < bytes.len() && bytes[start] <= b' ' {
            start += 1;
        }
        let (mut end, mut quoted) = (start, false);
        while end < bytes.len() {
            match bytes[end] {
                b'"' => quoted = !quoted,
                _ if quoted => {}
                b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b',' | b'=' | b':' => {
                    end += usize::from(end == start);
                    break;
                }
                b';' | 0..=b' ' => break,
                _ => {}
            }
            end += 1;
        }
        let taken = std::mem::replace(&mut self.current, &self.rest[start..end]);
        self.rest = &self.rest[end..];
        taken
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.current == token;
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        ensure!(self.eat(token), "expected `{token}`, found `{}`", self.current);
        Ok(())
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let token = self.take();
        token.parse().ok().with_context(|| format!("expected a number, found `{token}`"))
    }

    /// Skips a word and the parenthesised list that may follow it.
    pub fn skip_word(&mut self) {
        self.take();
        let mut depth = usize::from(self.eat("("));
        while depth > 0 {
            match self.take() {
                "(" => depth += 1,
                ")" => depth -= 1,
                "" => break,
                _ => {}
            }
        }
    }

    /// Reads `addrspace(N)`, or gives zero.
    pub fn address_space(&mut self) -> Result<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        let space = self.number()?;
        self.expect(")")?;
        Ok(space)
    }

    /// Moves to the next `word`, if the line has one.
    pub fn seek(&mut self, word: &str) -> bool {
        while !self.current.is_empty() && self.current != word {
            self.take();
        }
        !self.current.is_empty()
    }

    /// The value of a later `align N`.
    pub fn later_align(&self) -> Result<Option<u64>> {
        let mut ahead = self.clone();
        (ahead.seek("align") && ahead.eat("align")).then(|| ahead.number()).transpose()
    }
}
