//! A value for each node of the ground, which costs time and memory only where it is written.

use std::ops::{Index, IndexMut};

use crate::frames::{Ground, NodeId};

const PAGE_NODES: usize = 256;

pub(super) struct NodeMap<T> {
    pages: Vec<Option<Box<[T; PAGE_NODES]>>>,
    default: T,
}

impl<T> NodeMap<T> {
    pub fn new(ground: &Ground, default: T) -> Self {
        Self { pages: (0..ground.node_count().div_ceil(PAGE_NODES)).map(|_| None).collect(), default }
    }
}

impl<T> Index<NodeId> for NodeMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, node: NodeId) -> &T {
        self.pages[node as usize / PAGE_NODES].as_ref().map_or(&self.default, |page| &page[node as usize % PAGE_NODES])
    }
}

impl<T: Copy> IndexMut<NodeId> for NodeMap<T> {
    #[inline]
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        let page = self.pages[node as usize / PAGE_NODES].get_or_insert_with(|| Box::new([self.default; PAGE_NODES]));
        &mut page[node as usize % PAGE_NODES]
    }
}
