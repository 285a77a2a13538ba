//! Sharing the queue out among people.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::ActionId;
use crate::dataset::ClipId;

/// So that the event fits on one line of a relabel file.
const MAX_CLIPS: usize = 100_000;
const MAX_PEOPLE: usize = 200;

/// Who is to review which clips. A clip in two people's shares is annotated twice, blind to the other's answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    /// By annotator. With none, there is no longer any assignment.
    pub shares: BTreeMap<String, BTreeSet<ClipId>>,
    /// The assignments that its author had.
    pub replaces: Vec<ActionId>,
}

impl Assignment {
    /// Deals a ranked queue out from its top, so that everyone gets suspects of every rank, and as many
    /// clips as the others. Of the clips, the share `overlap` goes to two people, and every pair gets its part of those.
    pub fn deal(queue: &[ClipId], people: &[String], overlap: f64) -> Result<Self> {
        let mut shares = BTreeMap::from_iter(people.iter().map(|name| (name.clone(), BTreeSet::new())));
        ensure!(
            shares.len() == people.len() && people.len() <= MAX_PEOPLE,
            "name each person once, and at most {MAX_PEOPLE}"
        );
        ensure!((0.0..=1.0).contains(&overlap), "the overlap is from 0% to 100%");
        ensure!(people.len() > usize::from(overlap > 0.0), "an assignment takes someone, and an overlap two people");
        ensure!(!queue.is_empty(), "every clip has an answer, so there is nothing to share out");
        ensure!(
            queue.len() <= MAX_CLIPS,
            "an assignment has at most {MAX_CLIPS} clips; share out the top of the queue"
        );
        let (mut loads, mut together) = (vec![0; people.len()], BTreeMap::<[usize; 2], usize>::new());
        let doubled_within = |clips: usize| (clips as f64 * overlap).round();
        for (place, &clip) in queue.iter().enumerate() {
            let first = (0..people.len()).min_by_key(|&person| loads[person]).unwrap_or(0);
            let pair = |other: usize| [first.min(other), first.max(other)];
            let others =
                (0..people.len()).filter(|&other| other != first && doubled_within(place + 1) > doubled_within(place));
            let second = others.min_by_key(|&other| (together.get(&pair(other)).copied(), loads[other]));
            second.into_iter().for_each(|second| *together.entry(pair(second)).or_default() += 1);
            for person in [first].into_iter().chain(second) {
                loads[person] += 1;
                shares.entry(people[person].clone()).or_default().insert(clip);
            }
        }
        Ok(Self { shares, replaces: Vec::new() })
    }

    /// The people who have a clip in their share.
    pub fn people_on(&self, clip: ClipId) -> impl Iterator<Item = &str> {
        self.shares.iter().filter(move |(_, share)| share.contains(&clip)).map(|(name, _)| name.as_str())
    }

    /// Every clip that is in some share.
    pub fn clips(&self) -> BTreeSet<ClipId> {
        self.shares.values().flatten().copied().collect()
    }
}
