//! The stack in an analysis of one subroutine, which does not know what its caller left there.

pub trait Item: Copy {
    /// What the caller left at this depth.
    fn given(depth: usize) -> Self;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenStack<I> {
    pub items: Vec<I>,
    /// How many of the caller's items were brought into `items`.
    pub taken: usize,
}

impl<I> Default for OpenStack<I> {
    fn default() -> Self {
        OpenStack { items: Vec::new(), taken: 0 }
    }
}

impl<I: Item> OpenStack<I> {
    /// The position of the item at `depth`.
    pub fn reach(&mut self, depth: usize) -> usize {
        while self.items.len() <= depth {
            self.items.insert(0, I::given(self.taken));
            self.taken += 1;
        }
        self.items.len() - 1 - depth
    }

    pub fn get(&mut self, depth: usize) -> I {
        let position = self.reach(depth);
        self.items[position]
    }

    pub fn pop(&mut self) -> I {
        let position = self.reach(0);
        self.items.remove(position)
    }
}
