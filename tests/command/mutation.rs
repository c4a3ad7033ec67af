//! Fuzzes the option parser and the descriptor loader with seeded mutations of good text.
//!
//! `SCRATCH_FUZZ_ROUNDS=1000` makes the runs a thousand times as long.

use crate::sandbox::Sandbox;
use fastrand::Rng;
use scratch::options::{LARGEST_BLOCK, Options};
use scratch::target;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    ";", "=", "<", ">", "\"", "'", "\"\"\"", "[", "]", "[[", "{", "}", ".", ",", "#", "\\", "\\u001b", " ", "\n", "\r\n",
    "\0", "\u{1b}[2J", "\u{feff}", "\u{202e}", "é", "𝕏", "-", "+", "0", "-1", "1025", "4294967295", "4294967296", "1e999",
    "nan", "inf", "0.0", "true", "1979-05-27", "[]", "{}", "\"\"", "extends", "deny", "target", "format",
];

fn rounds(usual: usize) -> usize {
    usual * std::env::var("SCRATCH_FUZZ_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}

/// Inserts, cuts and copies text, and replaces values, up to the next `separator`.
fn mutate(text: &str, separator: char, random: &mut Rng) -> String {
    let mut text: Vec<char> = text.chars().collect();
    for _ in 0..random.usize(1..4) {
        let mut start = random.usize(..=text.len());
        let mut end = text.len().min(start + random.usize(..12));
        let mut new: Vec<char> = random.choice(PIECES).unwrap().chars().collect();
        let next =
            |from: usize, wanted| text[from..].iter().position(|&c| c == wanted).map_or(text.len(), |at| from + at);
        match random.u8(..6) {
            0 => end = start,
            1 => new.clear(),
            2 => {
                new = text[start..end].to_vec();
                start = random.usize(..=text.len());
                end = start;
            }
            _ => {
                start = text.len().min(next(start, '=') + 1);
                end = next(start, separator);
            }
        }
        text.splice(start..end, new);
    }
    text.into_iter().collect()
}

#[track_caller]
fn assert_fit_to_print(message: &str, input: &str) {
    let is_plain = !message.contains(|c: char| c.is_control() && c != '\n' && c != '\t' || c == '\u{202e}');
    assert!(is_plain && (10..2000).contains(&message.len()), "{message:?} for {input:?}");
}

#[test]
fn options_parse_to_sound_values_or_a_plain_message() {
    let good = "target=sm_90;policy=eliminate;max-block-size=128;shared-budget=4096;home=shared;deny";
    let (mut random, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..rounds(20_000) {
        let text = mutate(good, ';', &mut random);
        match text.parse::<Options>() {
            Ok(options) => {
                assert!(options.max_block_size.is_none_or(|size| (1..=LARGEST_BLOCK).contains(&size)), "{text:?}");
                assert_eq!(format!("{text}; {text};").parse(), Ok(options));
                accepted += 1;
            }
            Err(error) => assert_fit_to_print(&error.to_string(), &text),
        }
    }
    assert!((rounds(500)..rounds(15_000)).contains(&accepted), "{accepted}");
}

#[test]
fn descriptors_load_and_load_again_or_name_their_file() {
    let sandbox = Sandbox::new();
    let paths = ["fuzzed.toml", "shown.toml"].map(|name| sandbox.path(name).to_str().unwrap().to_owned());
    let seeds = [
        include_str!("../../targets/nvptx64.toml"),
        include_str!("../../targets/gfx1100.toml"),
        include_str!("../../examples/air64/air64.toml"),
    ];
    let (mut random, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..rounds(600) {
        let text = mutate(random.choice(seeds).unwrap(), '\n', &mut random);
        sandbox.write("fuzzed.toml", &text);
        match target::load(&paths[0]) {
            Ok(loaded) => {
                sandbox.write("shown.toml", loaded.to_toml().unwrap());
                assert_eq!(target::load(&paths[1]).unwrap(), loaded, "{text:?}");
                assert!(loaded.resident_waves(32, 1024, 128).unwrap_or(0) <= loaded.max_waves(), "{text:?}");
                accepted += 1;
            }
            Err(error) => {
                let message = error.to_string();
                assert_fit_to_print(&message, &text);
                assert!(message.starts_with(&paths[0]) || message.starts_with("<built-in "), "{message}");
            }
        }
    }
    assert!((rounds(15)..rounds(450)).contains(&accepted), "{accepted}");
}
