//! The share of wrong labels that is left, from a random sample that someone has checked.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use serde::Serialize;

use crate::dataset::{ClipId, Dataset};
use crate::metrics::wilson_interval;
use crate::relabel::{Entry, Journal, Labels, Verdict};
use crate::words::{count, number, percent};

/// One audit, as far as it has come. Each has its own random order of all the clips, the same for
/// everyone, and only the answers up to the first gap count: to skip a hard clip would bias the rest.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// From 1.
    pub number: u32,
    /// How many clips have been checked.
    pub checked: usize,
    /// How many of them were relabeled or excluded.
    pub wrong: usize,
    /// How many more were answered as unsure, and so say nothing.
    pub unsure: usize,
    /// The share of all labels that is still wrong; none until a clip has been checked.
    pub share_left: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<[f64; 2]>,
    /// How many other labels have been fixed since it began. The estimate does not know of them.
    pub fixed_since: usize,
    /// Every clip that takes part, by index, in the audit's order.
    #[serde(skip)]
    pub order: Vec<usize>,
}

impl Audit {
    /// The number of the last one that anyone has begun.
    pub fn latest(journal: &Journal) -> Option<u32> {
        let standing = journal.history().into_iter().filter(|action| !journal.is_undone(action.id));
        standing.flat_map(|action| action.decisions()).filter_map(|decision| decision.audit).max()
    }

    /// The audit with this number.
    pub fn new(number: u32, dataset: &Dataset, journal: &Journal, labels: &Labels) -> Self {
        // The last, as someone may put their own slip right.
        let answer = |clip: usize| {
            let mut own = journal.visible_in_order(dataset.clips()[clip].id);
            own.retain(|entry| !entry.undone && entry.event.audit == Some(number));
            let (first, last): (&Entry, &Entry) = own.first().zip(own.last())?;
            let is_wrong = last.event.verdict == Verdict::Exclude || last.event.after != first.event.before;
            Some((first.action.time, (last.event.verdict != Verdict::Unsure).then_some(is_wrong)))
        };
        let mut order = Vec::from_iter(
            (0..labels.len()).filter(|&clip| labels[clip].usable_label().is_some() || answer(clip).is_some()),
        );
        // A clip's place depends on no other clip, so the sample holds when the dataset grows.
        order.sort_by_cached_key(|&clip| {
            let ClipId { video, frame } = dataset.clips()[clip].id;
            [number, video, frame]
                .into_iter()
                .fold(0, |seed, part| Xoshiro256PlusPlus::seed_from_u64(seed ^ u64::from(part)).next_u64())
        });

        let answers = Vec::from_iter(order.iter().map_while(|&clip| answer(clip)));
        let [right, wrong, unsure] =
            [Some(false), Some(true), None].map(|wanted| answers.iter().filter(|answer| answer.1 == wanted).count());
        let (checked, began) = (right + wrong, answers.iter().map(|answer| answer.0).min());
        // What the audit found is fixed, so only the clips that it has not reached can still be wrong.
        let unchecked = (order.len() - checked) as f64 / order.len() as f64;
        let is_fixed_since = |entry: &Entry| {
            !entry.undone
                && entry.event.audit != Some(number)
                && entry.event.before != entry.event.after
                && began.is_some_and(|began| entry.action.time > began)
        };
        Self {
            number,
            checked,
            wrong,
            unsure,
            share_left: (checked > 0).then(|| unchecked * wrong as f64 / checked as f64),
            interval: (checked > 0).then(|| wilson_interval(wrong, checked).map(|share| unchecked * share)),
            fixed_since: journal.clips().filter(|&clip| journal.entries(clip).iter().any(is_fixed_since)).count(),
            order,
        }
    }

    /// The clips that are yet to be answered, next first.
    pub fn rest(&self) -> &[usize] {
        &self.order[self.checked + self.unsure..]
    }

    /// The estimate, and then what it rests on, in a sentence each.
    pub fn describe(&self) -> Vec<String> {
        let Some((share, [low, high])) = self.share_left.zip(self.interval) else {
            return vec![format!("Audit {} has no answers yet", self.number)];
        };
        let lines = [
            Some(format!("About {} of the labels are still wrong", percent(share))),
            Some(format!("95% interval: {} to {}", percent(low), percent(high))),
            Some(format!(
                "Audit {} found {} wrong in {}",
                self.number,
                number(self.wrong),
                count(self.checked, "random clip")
            )),
            (self.unsure > 0).then(|| format!("Left out as unsure: {}", count(self.unsure, "clip"))),
            (self.fixed_since > 0)
                .then(|| format!("It does not know of {} made since it began", count(self.fixed_since, "other fix"))),
        ];
        lines.into_iter().flatten().collect()
    }
}
