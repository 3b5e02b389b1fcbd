//! Makes one finding of two: copies of one file, or examples of one cause.

use super::finding::{Finding, Status};
use super::format::pretty;
use crate::shrink::Example;

impl Finding {
    /// Nobody has changed its status or added to it, so it may be folded into another.
    pub(super) fn is_untouched(&self) -> bool {
        self.status.is_open() && self.revision == 0 && self.other.is_empty()
    }

    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        self.ids().any(|id| other.ids().any(|other| other == id))
    }

    /// Margins are comparable only on one engine, under one set of limits.
    fn is_comparable(&self, other: &Self) -> bool {
        self.engine.key() == other.engine.key() && self.limits == other.limits
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        let Some((own, theirs)) = self.explanation.as_ref().zip(other.explanation.as_ref()) else { return false };
        self.is_comparable(other) && other.current_examples().all(|example| own.covers(&example.violation, theirs))
    }

    pub(super) fn has_same_cause(&self, other: &Self) -> bool {
        let Some((own, theirs)) = self.explanation.as_ref().zip(other.explanation.as_ref()) else { return false };
        self.is_comparable(other)
            && (own.is_extended_by([&self.violation, &other.violation], theirs)
                || theirs.is_extended_by([&other.violation, &self.violation], own))
    }

    /// Joins two, in any order and any number of times with the same result but for the id. The later status wins.
    /// The second result is what an open copy has found that a known one does not cover.
    pub(super) fn fold(self, other: Self) -> (Self, Option<Self>) {
        let (id, ids) = (self.id.clone(), self.ids().chain(other.ids()).cloned().collect());
        let rank = |copy: &Self| {
            let origin = pretty(&(copy.seed, &copy.trace_hash, &copy.version, &copy.fuzz_input, &copy.engine));
            let smallness = std::cmp::Reverse((copy.violation.follows.is_some(), copy.example().size(), origin));
            (copy.revision, copy.status.is_open(), copy.status == Status::Known, copy.fixed_at, smallness)
        };
        let (mut kept, lost) = if rank(&self) >= rank(&other) { (self, other) } else { (other, self) };
        let mut uncovered = None;
        if kept.status == Status::Fixed || lost.status == Status::Fixed {
            kept.add_regressions(lost.current_examples());
        } else if kept.status.is_open() {
            kept.widen(&lost);
        } else if lost.status.is_open() {
            uncovered = kept.uncovered_part(&lost);
        }
        kept.add_regressions(lost.regressions.into_iter());
        for (key, value) in lost.other {
            let old = kept.other.entry(key).or_insert(value.clone());
            *old = std::cmp::max_by_key(old.take(), value, ToString::to_string);
        }
        kept.aliases = ids;
        kept.rename(id);
        (kept, uncovered)
    }

    pub(super) fn rename(&mut self, id: String) {
        self.aliases.insert(std::mem::replace(&mut self.id, id));
        self.aliases.remove(&self.id);
    }

    fn widen(&mut self, other: &Self) {
        let examples: Vec<_> = self.current_examples().chain(other.current_examples()).collect();
        let shown = self.example();
        self.set_examples(examples.into_iter());
        if self.example() != shown {
            self.seed = other.seed;
            self.trace_hash.clone_from(&other.trace_hash);
            self.fuzz_input.clone_from(&other.fuzz_input);
        }
        match (&mut self.explanation, &other.explanation) {
            (Some(own), Some(theirs)) => own.join(theirs),
            (own @ None, theirs) => own.clone_from(theirs),
            (Some(_), None) => {}
        }
    }

    fn uncovered_part(&self, open: &Self) -> Option<Self> {
        let (own, theirs) = self.explanation.as_ref().zip(open.explanation.as_ref())?;
        let is_uncovered =
            |example: &Example| !own.covers(&example.violation, theirs) && !self.examples().any(|own| own == *example);
        let examples: Vec<_> = open.current_examples().filter(is_uncovered).collect();
        let mut part =
            Self::new(examples.first()?.clone(), theirs.clone(), open.engine.clone(), open.limits.clone(), open.seed);
        part.set_examples(examples.into_iter());
        part.id = part.id_from(&format!("beyond {}\n{}", self.id, part.id));
        Some(part)
    }
}
