//! Finds objects that are filled with constants.
//!
//! If every store that can reach a byte writes the same constant there, any defined load of it gives that constant,
//! whichever stores have run. Words with a byte that is written otherwise are kept apart, in registers.

use super::objects::Access;
use super::opcodes::Transfer;
use super::pointers::Pointers;
use super::ranges::Ranges;
use super::ssa::Ssa;
use scratch_planner::WORD;
use std::ops::Range;

pub struct Table {
    pub contents: Vec<u8>,
    /// For each word, whether it is not constant.
    pub is_written: Vec<bool>,
    /// The instructions that its entries make constant, with their results.
    pub folds: Vec<(usize, i64)>,
}

impl Table {
    /// An entry of up to a word.
    pub fn number(&self, offset: usize, bytes: usize) -> u32 {
        self.contents[offset..][..bytes].iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))
    }
}

/// `stores` are all that can reach the object at `bytes`. Absent unless most of it is constant.
pub fn table<'a>(
    (ssa, pointers, ranges): (&Ssa, &Pointers, &Ranges),
    bytes: &Range<i64>,
    stores: impl Iterator<Item = &'a Access>,
) -> Option<Table> {
    let (length, word) = ((bytes.end - bytes.start) as usize, WORD as usize);
    let (mut contents, mut is_written, mut marked) = (vec![None; length], vec![false; length / word], 0);
    for store in stores {
        let (index, reach) = (store.instruction, store.reach_in(bytes)?);
        let transfer = Transfer::of(&ssa.function.instructions[index])?;
        let start = reach.low as i64 - bytes.start;
        if store.reach.stride != 0 {
            let end = (reach.high as i64 - bytes.start + i64::from(store.bytes)) as usize;
            let words = start.max(0) as usize / word..end.min(length).div_ceil(word);
            // Bounds the work, which would otherwise be the object's size for each such store.
            marked += words.len();
            if 2 * words.len() > is_written.len() || marked > 16 * is_written.len() {
                return None;
            }
            is_written[words].fill(true);
            continue;
        }
        for (at, lane) in (start..).step_by(transfer.lane_bytes as usize).zip(transfer.data) {
            let is_number = pointers.operand(ssa, index, lane).is_none();
            let constant = ranges.operand(index, lane).and_then(|it| it.constant()).filter(|_| is_number);
            for byte in 0..i64::from(transfer.lane_bytes) {
                let Some(at) = usize::try_from(at + byte).ok().filter(|&at| at < length) else { continue };
                let new = constant.map(|constant| (constant >> (8 * byte)) as u8);
                is_written[at / word] |= new.is_none() || contents[at].is_some_and(|old| Some(old) != new);
                contents[at] = new;
            }
        }
    }
    let is_constant = |&(bytes, &written): &(&[Option<u8>], &bool)| !written && bytes.iter().any(Option::is_some);
    let constant_words = contents.chunks(word).zip(&is_written).filter(is_constant).count();
    (constant_words > is_written.iter().filter(|&&written| written).count()).then(|| Table {
        contents: contents.into_iter().map(Option::unwrap_or_default).collect(),
        is_written,
        folds: Vec::new(),
    })
}
