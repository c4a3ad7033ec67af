//! Counts the registers and shared memory that a set of choices takes. Objects of one stack colour are never live at the
//! same time, so they take only as much as the largest of them.

use crate::Placement;
use crate::facts::Facts;
use crate::homes::Choice;
use std::collections::BTreeMap;

/// Space that objects may follow each other in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Room {
    Registers {
        colour: u32,
    },
    /// Threads are at different points of a program at any moment, so objects can only overlay each other in shared
    /// memory if they give each thread the same bytes of it.
    Interleaved {
        colour: u32,
        granule: u32,
    },
    /// A slab, or a fixed place in the register file.
    Own {
        object: usize,
    },
}

impl Room {
    pub fn of_shared(object: usize, colour: u32, choice: &Choice) -> Self {
        match choice.placement {
            Placement::Interleaved(rows) => Self::Interleaved { colour, granule: rows.granule },
            _ => Self::Own { object },
        }
    }
}

#[derive(Default)]
pub struct ResourceUsage {
    pub registers: u64,
    pub shared_bytes: u64,
    /// How many objects take so much of a room.
    claims: BTreeMap<(Room, u32), u32>,
}

impl ResourceUsage {
    /// With one choice for each object.
    pub fn of(facts: &Facts, choices: &[Choice]) -> Self {
        let mut taken = Self::default();
        for (index, (object, choice)) in facts.objects.iter().zip(choices).enumerate() {
            taken.add(index, object.traits.stack_colour, choice);
        }
        taken
    }

    pub fn add(&mut self, object: usize, colour: u32, choice: &Choice) {
        self.change(object, colour, choice, 1);
    }

    pub fn remove(&mut self, object: usize, colour: u32, choice: &Choice) {
        self.change(object, colour, choice, -1);
    }

    fn change(&mut self, object: usize, colour: u32, choice: &Choice, by: i32) {
        let is_fixed = matches!(choice.placement, Placement::VgprSpace { .. });
        let registers = if is_fixed { Room::Own { object } } else { Room::Registers { colour } };
        let (before, after) = self.claim(registers, choice.registers, by);
        self.registers = self.registers + after - before;
        let (before, after) = self.claim(Room::of_shared(object, colour, choice), choice.shared_bytes, by);
        self.shared_bytes = self.shared_bytes + after - before;
    }

    /// Returns the room's size before and after.
    fn claim(&mut self, room: Room, size: u32, by: i32) -> (u64, u64) {
        if size == 0 {
            return (0, 0);
        }
        let before = self.size(room);
        let count = self.claims.entry((room, size)).or_default();
        *count = count.checked_add_signed(by).expect("only a choice that was added is removed");
        if *count == 0 {
            self.claims.remove(&(room, size));
        }
        (before, self.size(room))
    }

    fn size(&self, room: Room) -> u64 {
        self.claims.range((room, 0)..=(room, u32::MAX)).next_back().map_or(0, |(&(_, size), _)| size.into())
    }
}
