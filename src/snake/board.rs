//! Which cells are held, a bit each.

use crate::geometry::{Point, Rect};

#[derive(Clone, Debug)]
pub(super) struct Board {
    width: usize,
    words: Vec<u64>,
}

impl Board {
    pub fn new(cells: Rect) -> Self {
        let (width, height) = (cells.high.x as usize + 1, cells.high.y as usize + 1);
        Self { width, words: vec![0; (width * height).div_ceil(64)] }
    }

    #[inline]
    fn bit(&self, cell: Point) -> (usize, u64) {
        let place = cell.y as usize * self.width + cell.x as usize;
        (place / 64, 1 << (place % 64))
    }

    #[inline]
    pub fn is_held(&self, cell: Point) -> bool {
        let (word, bit) = self.bit(cell);
        self.words[word] & bit != 0
    }

    pub fn held_count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn set<'a>(&mut self, cells: impl IntoIterator<Item = &'a Point>, is_held: bool) {
        for &cell in cells {
            let (word, bit) = self.bit(cell);
            self.words[word] = if is_held { self.words[word] | bit } else { self.words[word] & !bit };
        }
    }
}
