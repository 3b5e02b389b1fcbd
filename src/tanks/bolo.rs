//! Bolo's `.map` files.

use super::map::{Map, Pillbox, Start, TERRAINS};
use crate::DataError;
use crate::geometry::Point;

const MAGIC: &[u8] = b"BMAPBOLO";
const LAST_RUN: [u8; 4] = [4, 255, 255, 255];
const MAX_OF_EACH: u8 = 16;
const SIDE_TILES: usize = 256;

/// Codes from here on are mined, and drive like the code 8 lower.
const FIRST_MINED: u8 = 10;

struct Reader<'a> {
    name: &'a str,
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Reader<'a> {
    fn error(&self, offset: usize, cause: impl ToString) -> DataError {
        DataError::new(self.name, format!("offset {offset}"), cause)
    }

    fn take(&mut self, count: usize, what: &str) -> Result<&'a [u8], DataError> {
        let part = self.bytes.get(self.offset..self.offset + count);
        self.offset += count;
        part.ok_or_else(|| self.error(self.bytes.len(), format!("the file is cut short in {what}")))
    }

    fn list(
        &mut self,
        count: u8,
        size: usize,
        what: &str,
    ) -> Result<impl Iterator<Item = (Point, &'a [u8])> + use<'a>, DataError> {
        let items = self.take(usize::from(count) * size, what)?.chunks(size);
        Ok(items.map(|item| (Point::new(item[0].into(), item[1].into()), &item[2..])))
    }

    /// The counts of pillboxes, bases and starts.
    fn header(&mut self) -> Result<&'a [u8], DataError> {
        if let Some(offset) = self.bytes.iter().zip(MAGIC).position(|(found, wanted)| found != wanted) {
            return Err(self.error(offset, "it is not a Bolo map, which begins with `BMAPBOLO`"));
        }
        let header = self.take(MAGIC.len() + 4, "the header")?;
        let (version, counts) = (header[MAGIC.len()], &header[MAGIC.len() + 1..]);
        if version != 1 {
            return Err(self.error(MAGIC.len(), format!("it has version {version}, and only 1 is known")));
        }
        match counts.iter().position(|&count| count > MAX_OF_EACH) {
            Some(place) => {
                let what = ["pillboxes", "bases", "starts"][place];
                Err(self.error(MAGIC.len() + 1 + place, format!("{} {what} are over the limit of 16", counts[place])))
            }
            None => Ok(counts),
        }
    }

    /// False after the last.
    fn run(&mut self, map: &mut Map) -> Result<bool, DataError> {
        let (offset, head) = (self.offset, self.take(4, "the runs of tiles")?);
        let (length, y, mut x, end) = (usize::from(head[0]), head[1], head[2], head[3]);
        if head == LAST_RUN {
            return Ok(false);
        } else if length < 4 || end < x {
            return Err(self.error(offset, format!("a run of {length} bytes from x {x} to {end} cannot be")));
        }
        let mut nibbles = self.take(length - 4, "a run of tiles")?.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let mut next = || nibbles.next().ok_or_else(|| self.error(offset, "this run has too few tiles"));
        while x < end {
            let count = next()?;
            let repeated = (count >= 8).then(&mut next).transpose()?;
            for _ in 0..if count >= 8 { count - 6 } else { count + 1 }.min(end - x) {
                let code = repeated.map_or_else(&mut next, Ok)?;
                let code = if code >= FIRST_MINED { code - 8 } else { code };
                map.set(Point::new(x.into(), y.into()), TERRAINS[usize::from(code)].0);
                x += 1;
            }
        }
        Ok(true)
    }
}

impl Map {
    /// Reads the content of a Bolo `.map` file. An error gives `name` and the offset.
    pub fn from_bolo(name: &str, bytes: &[u8]) -> Result<Self, DataError> {
        let (mut reader, mut map) = (Reader { name, bytes, offset: 0 }, Self::of_sea(SIDE_TILES, SIDE_TILES));
        let counts = reader.header()?;
        let pillboxes = reader.list(counts[0], 5, "the pillboxes")?;
        map.pillboxes = pillboxes.map(|(tile, rest)| Pillbox { tile, is_alive: rest[1] > 0 }).collect();
        map.bases = reader.list(counts[1], 6, "the bases")?.map(|(tile, _)| tile).collect();
        let starts = reader.list(counts[2], 3, "the starts")?;
        map.starts = starts.map(|(tile, rest)| Start { tile, direction: rest[0] % 16 }).collect();
        while reader.run(&mut map)? {
            map.runs += 1;
        }
        map.raise_pillboxes();
        Ok(map)
    }
}
