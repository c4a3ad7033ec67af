//! Counts the registers and shared memory that a set of choices takes. Objects of one succession are never live at the
//! same time, so they take only as much as the largest of them.

use super::choices::Choice;
use crate::llvm::placement::Form;
use std::collections::BTreeMap;

/// Space that objects may take turns in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Room {
    Registers {
        succession: u32,
    },
    /// Threads are at different points of a program at any moment, so objects can only overlay each other in shared
    /// memory if they give each thread the same bytes of it.
    Interleaved {
        succession: u32,
        granule: u32,
    },
    /// A slab, or a fixed place in the register file.
    Own {
        object: usize,
    },
}

impl Room {
    pub fn of_shared(object: usize, succession: u32, choice: &Choice) -> Self {
        match choice.form() {
            Form::Interleaved => Self::Interleaved { succession, granule: choice.placement.unit },
            _ => Self::Own { object },
        }
    }
}

#[derive(Default)]
pub struct Ledger {
    pub registers: u64,
    pub shared_bytes: u64,
    /// How many objects take so much of a room.
    claims: BTreeMap<(Room, u32), u32>,
}

impl Ledger {
    pub fn add(&mut self, object: usize, succession: u32, choice: &Choice) {
        self.change(object, succession, choice, 1);
    }

    pub fn remove(&mut self, object: usize, succession: u32, choice: &Choice) {
        self.change(object, succession, choice, -1);
    }

    fn change(&mut self, object: usize, succession: u32, choice: &Choice, by: i32) {
        let registers =
            if choice.form() == Form::VgprSpace { Room::Own { object } } else { Room::Registers { succession } };
        let (before, after) = self.claim(registers, choice.registers, by);
        self.registers = self.registers + after - before;
        let (before, after) = self.claim(Room::of_shared(object, succession, choice), choice.shared_bytes, by);
        self.shared_bytes = self.shared_bytes + after - before;
    }

    /// Returns the room's size before and after.
    fn claim(&mut self, room: Room, size: u32, by: i32) -> (u64, u64) {
        if size == 0 {
            return (0, 0);
        }
        let before = self.size(room);
        let count = self.claims.entry((room, size)).or_default();
        *count = count.saturating_add_signed(by);
        if *count == 0 {
            self.claims.remove(&(room, size));
        }
        (before, self.size(room))
    }

    fn size(&self, room: Room) -> u64 {
        self.claims.range((room, 0)..=(room, u32::MAX)).next_back().map_or(0, |(&(_, size), _)| size.into())
    }
}
