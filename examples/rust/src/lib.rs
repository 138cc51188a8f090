/// A position in a ring of `size` slots.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(kani, derive(kani::Arbitrary))]
pub struct Cursor {
    pub slot: u8,
    pub size: u8,
}

impl Cursor {
    pub fn is_valid(&self) -> bool {
        self.slot < self.size
    }

    pub fn forward(self, steps: u8) -> Cursor {
        let slot = (u16::from(self.slot) + u16::from(steps)) % u16::from(self.size);
        Cursor { slot: slot as u8, ..self }
    }

    pub fn back(self, steps: u8) -> Cursor {
        let rest = self.size - steps % self.size;
        Cursor { slot: (self.slot + rest) % self.size, ..self }
    }
}

#[cfg(kani)]
mod proofs {
    use super::Cursor;

    #[kani::proof]
    fn forward_stays_in_the_ring() {
        let cursor = kani::any_where(Cursor::is_valid);
        assert!(cursor.forward(kani::any()).is_valid());
    }

    /// Fails in a ring of more than 128 slots.
    #[kani::proof]
    fn back_undoes_forward() {
        let cursor = kani::any_where(Cursor::is_valid);
        let steps: u8 = kani::any();
        assert_eq!(cursor.forward(steps).back(steps), cursor);
    }
}
