//! Union-find over a buffer that is kept from tick to tick.

/// For each member its parent, or at a root minus the size of its set.
#[derive(Debug, Default)]
pub(super) struct DisjointSets(Vec<i32>);

impl DisjointSets {
    /// Gives each of `count` members a set of its own.
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.resize(count, -1);
    }

    #[inline]
    fn root(&mut self, member: u32) -> usize {
        let mut root = member as usize;
        while self.0[root] >= 0 {
            root = self.0[root] as usize;
        }
        if root != member as usize {
            self.0[member as usize] = root as i32;
        }
        root
    }

    #[inline]
    pub fn join(&mut self, members: [u32; 2]) {
        let [a, b] = members.map(|member| self.root(member));
        if a != b {
            let (larger, smaller) = if self.0[a] <= self.0[b] { (a, b) } else { (b, a) };
            self.0[larger] += self.0[smaller];
            self.0[smaller] = larger as i32;
        }
    }

    #[inline]
    pub fn size_of(&mut self, member: u32) -> i32 {
        let root = self.root(member);
        -self.0[root]
    }
}
