//! Works out what the columns of a table hold.

use anyhow::{Result, ensure};
use itertools::Itertools;

const FRAME_NAMES: [&str; 8] = ["frame", "tick", "frameid", "frameno", "framenumber", "fr", "step", "iteration"];
const ID_NAMES: [&str; 10] =
    ["id", "agentid", "pedid", "pedestrianid", "personid", "persid", "trackid", "bodyid", "entityid", "agent"];

pub(super) struct Columns {
    /// A space stands for any white space.
    pub delimiter: u8,
    pub has_header: bool,
    /// Of the header, and of the first row.
    count: usize,
    first_count: Option<usize>,
    pub frame: usize,
    pub id: usize,
    pub x: usize,
    pub y: usize,
    pub z: Option<usize>,
    pub kind: Option<usize>,
    pub units_a_metre: f64,
    pub frame_rate: Option<f64>,
}

/// `Pos X (cm)` is `posx`, in `cm`.
fn name_and_unit(title: &str) -> (String, String) {
    let (name, unit) = title.split_once(['/', '(', '[']).unwrap_or((title, ""));
    [name, unit]
        .map(|part| part.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_lowercase())
        .into()
}

fn units_a_metre(unit: &str) -> Option<f64> {
    [("m", 1.0), ("cm", 100.0), ("mm", 1000.0)].into_iter().find(|own| own.0 == unit).map(|own| own.1)
}

impl Columns {
    /// If `line` is a header, or a row of the Jülich format: id, frame, x, y and perhaps z.
    pub fn of(line: &str) -> Option<Self> {
        let words = line.split_whitespace().collect_vec();
        if words.len() >= 4 && words[..4].iter().all(|word| word.parse::<f64>().is_ok()) {
            return Self::named(b' ', &["id", "frame", "x", "y", "z"][..words.len().min(5)])
                .map(|own| Self { has_header: false, ..own });
        }
        b",;\t| ".iter().find_map(|&delimiter| {
            let titles = if delimiter == b' ' { words.clone() } else { line.split(char::from(delimiter)).collect() };
            // numpy writes its header as a comment, and `#` alone is no column.
            Self::named(delimiter, titles.strip_prefix(&["#"]).unwrap_or(&titles))
        })
    }

    fn named(delimiter: u8, titles: &[&str]) -> Option<Self> {
        let (names, units): (Vec<_>, Vec<_>) = titles.iter().map(|title| name_and_unit(title)).unzip();
        let find = |wanted: &[&str]| wanted.iter().find_map(|own| names.iter().position(|name| name == own));
        let axis = |own: &str| find(&[own, &format!("pos{own}"), &format!("position{own}"), &format!("{own}pos")]);
        Some(Self {
            delimiter,
            has_header: true,
            count: titles.len(),
            first_count: None,
            frame: find(&FRAME_NAMES)?,
            id: find(&ID_NAMES)?,
            x: axis("x")?,
            y: axis("y")?,
            z: axis("z"),
            kind: find(&["kind"]),
            units_a_metre: units_a_metre(&units[axis("x")?]).unwrap_or(1.0),
            frame_rate: None,
        })
    }

    /// From the comments before the table, as PedPy takes them.
    pub fn take_units(&mut self, preamble: &[String]) {
        for comment in preamble.iter().filter(|line| line.starts_with('#')).map(|line| line.to_lowercase()) {
            if comment.contains("framerate") {
                let rate =
                    comment.split([' ', '\t', ':', '=']).find_map(|word| word.trim_end_matches("fps").parse().ok());
                self.frame_rate = self.frame_rate.or(rate.filter(|rate: &f64| rate.is_normal() && *rate > 0.0));
            }
            if comment.contains("x/cm") || comment.contains("in cm") {
                self.units_a_metre = 100.0;
            }
        }
    }

    /// From a cell such as `[cm]` under the title of x.
    pub fn take_unit(&mut self, cell: &str) {
        self.units_a_metre = units_a_metre(cell.trim_matches(['(', ')', '[', ']'])).unwrap_or(self.units_a_metre);
    }

    /// An unquoted decimal comma shifts the columns, and so does a missing value between spaces.
    pub fn check_width(&mut self, fields: &[&str]) -> Result<()> {
        let count = fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
        if self.delimiter == b' ' {
            let first = *self.first_count.get_or_insert(count);
            ensure!(count == first, "it has {count} fields, and the first row has {first}");
        } else {
            ensure!(count <= self.count, "it has {count} fields, and the header has {}", self.count);
        }
        Ok(())
    }

    /// Where commas part the fields, one within a number may just as well group its digits.
    pub fn with_decimal_point(&self, number: &str) -> String {
        let may_group = self.delimiter == b',' && number.split_once(',').is_some_and(|(_, after)| after.len() == 3);
        number.replace('−', "-").replace(',', if may_group { "," } else { "." })
    }
}
