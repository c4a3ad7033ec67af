//! Converts between the operands of a load or store and the 32-bit words that homes deal in. Data of less than a word
//! is in the low bits of one, whose other bits mean nothing.

use super::code::{Code, compute, put};
use crate::analysis::opcodes::Transfer;
use crate::syntax::{Function, Operand, Term};
use scratch_planner::WORD;

pub fn width(function: &Function, operand: &Operand) -> u32 {
    operand.register().and_then(|register| function.registers[register].ty).map_or(32, |ty| ty.bits)
}

/// The words that a store writes.
pub fn pack(code: &mut Code, function: &Function, store: &Transfer) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for (number, lane) in (0..).zip(store.data) {
        let literal = match lane.term {
            Term::Integer(number) => Some(number.cast_unsigned()),
            Term::Float(bits, _) => Some(bits),
            _ => None,
        };
        if store.lane_bytes > WORD {
            let [low, high] = [code.register("r"), code.register("r")];
            if let Some(bits) = literal {
                put!(code, "mov.b32 {low}, {}", bits as u32);
                put!(code, "mov.b32 {high}, {}", bits >> 32);
            } else {
                put!(code, "mov.b64 {{{low}, {high}}}, {}", lane.text);
            }
            words.extend([low, high]);
            continue;
        }
        let word = match (literal, width(function, lane)) {
            (Some(bits), _) => compute!(code, "mov.b32", "{}", bits as u32),
            (None, 16) => compute!(code, "cvt.u32.u16", "{}", lane.text),
            (None, 32) => compute!(code, "mov.b32", "{}", lane.text),
            (None, _) => compute!(code, "cvt.u32.u64", "{}", lane.text),
        };
        match (words.last(), number * store.lane_bytes % WORD) {
            (Some(last), byte @ 1..) => {
                put!(code, "bfi.b32 {last}, {word}, {last}, {}, {}", 8 * byte, 8 * store.lane_bytes)
            }
            _ => words.push(word),
        }
    }
    words
}

/// Gives a load's registers their values.
pub fn unpack(code: &mut Code, function: &Function, load: &Transfer, is_signed: bool, words: &[String]) {
    let (sign, bits) = (if is_signed { 's' } else { 'u' }, 8 * load.lane_bytes);
    for (number, lane) in (0..).zip(load.data) {
        let (at, result) = (number * load.lane_bytes, lane.text);
        let (own, shift) = (&words[(at / WORD) as usize..], 8 * (at % WORD));
        let word = if shift == 0 { own[0].clone() } else { compute!(code, "shr.u32", "{}, {shift}", own[0]) };
        match (bits, width(function, lane)) {
            (64, _) => put!(code, "mov.b64 {result}, {{{word}, {}}}", own[1]),
            (32, 32) => put!(code, "mov.b32 {result}, {word}"),
            (16, 16) => put!(code, "cvt.u16.u32 {result}, {word}"),
            (_, width) => put!(code, "cvt.{sign}{width}.{sign}{bits} {result}, {word}"),
        }
    }
}
