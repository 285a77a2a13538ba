//! The rally as a hidden Markov model, whose states are each side's moments.

use std::ops::Range;

use crate::dataset::{Dataset, Label, Moment, Profile, Side, Timing, Whose};

/// A profile's grammar, as tables.
#[derive(Clone, Debug)]
pub struct Grammar {
    /// Each state's label.
    states: Vec<Label>,
    labels: usize,
    gap_bands: Vec<u32>,
    /// By band, then state, then next state: the chance of that state and of a gap in that band.
    /// The last band is a break between rallies.
    transitions: Vec<Vec<f64>>,
    /// The chance of each state for a video's first clip.
    start: Vec<f64>,
}

fn normalise(values: &mut [f64]) {
    let sum: f64 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
}

impl Grammar {
    pub fn new(profile: &Profile) -> Self {
        let rally = &profile.rally;
        let moments = profile.sides().iter().flat_map(|&side| rally.moments.iter().map(move |moment| (side, moment)));
        let moments: Vec<_> =
            moments.filter_map(|(side, moment)| Some((side, moment, profile.label_for(side, &moment.play)?))).collect();
        let gap_bands = [&rally.gap_bands[..], &[rally.rally_gap]].concat();

        let in_band = |Timing(weight, median, shape), band: usize| {
            let below = |frames: u32| 1.0 / (1.0 + (f64::from(frames) / median).powf(-shape));
            let from = band.checked_sub(1).map_or(0.0, |before| below(gap_bands[before]));
            // No gap is so far out in a tail that it cannot happen.
            weight * (below(gap_bands[band]) - from).max(1e-12) / below(rally.rally_gap)
        };
        let weight = |band: usize, from: &Moment, by: Whose, to: &Moment| {
            if band == gap_bands.len() {
                return from.ends * if rally.points.contains(&from.play) { to.opens_after_point } else { to.opens }
                    / 100.0;
            }
            let links = rally.links.iter().filter(|link| (&link.from, link.by, &link.to) == (&from.name, by, &to.name));
            links.map(|link| link.timing).chain([rally.any_link]).map(|timing| in_band(timing, band)).sum()
        };
        let mut transitions = vec![Vec::new(); gap_bands.len() + 1];
        for &(side, from, _) in &moments {
            let by = |other: Option<Side>| if other == side { Whose::Own } else { Whose::Opponent };
            let row = (0..transitions.len())
                .flat_map(|band| moments.iter().map(move |&(other, to, _)| weight(band, from, by(other), to)));
            let mut row: Vec<f64> = row.collect();
            normalise(&mut row);
            transitions.iter_mut().zip(row.chunks(moments.len())).for_each(|(table, part)| table.extend(part));
        }
        let breaks = &transitions[gap_bands.len()];
        let start = (0..moments.len()).map(|state| breaks.iter().skip(state).step_by(moments.len()).sum()).collect();
        Self {
            states: moments.iter().map(|moment| moment.2).collect(),
            labels: profile.labels().len(),
            gap_bands,
            transitions,
            start,
        }
    }

    fn table(&self, gap: u32) -> &[f64] {
        &self.transitions[self.gap_bands.partition_point(|&end| end < gap)]
    }

    /// How well `to` follows `from` after `gap` frames, in their most fitting moments.
    pub fn fit(&self, from: Label, to: Label, gap: u32) -> f64 {
        let rows = self.table(gap).chunks(self.states.len()).zip(&self.states).filter(|(_, label)| **label == from);
        let chances = rows.flat_map(|(row, _)| row.iter().zip(&self.states).filter(|(_, label)| **label == to));
        chances.map(|(&chance, _)| chance).fold(0.0, f64::max)
    }

    /// The forward-backward algorithm over one video's `clips`. `evidence` has a row per clip with
    /// each label's likelihood; it is replaced by each label's probability, given all the rows.
    pub fn decode(&self, dataset: &Dataset, clips: Range<usize>, evidence: &mut [f64]) {
        let count = self.states.len();
        let table =
            |place: usize| self.table(dataset.gap_before(clips.start + place).unwrap_or(u32::MAX)).chunks(count);
        let mut forward = vec![0.0; clips.len() * count];
        for (place, row) in evidence.chunks(self.labels).enumerate() {
            let (before, rest) = forward.split_at_mut(place * count);
            let here = &mut rest[..count];
            match before.rchunks(count).next() {
                None => here.copy_from_slice(&self.start),
                Some(before) => {
                    for (chance, onward) in before.iter().zip(table(place)) {
                        here.iter_mut().zip(onward).for_each(|(sum, onward)| *sum += chance * onward);
                    }
                }
            }
            here.iter_mut().zip(&self.states).for_each(|(chance, label)| *chance *= row[label.index()]);
            normalise(here);
        }

        let (mut backward, mut ahead) = (vec![1.0; count], vec![0.0; count]);
        for (place, (row, forward)) in evidence.chunks_mut(self.labels).zip(forward.chunks(count)).enumerate().rev() {
            for (state, label) in self.states.iter().enumerate() {
                ahead[state] = backward[state] * row[label.index()];
            }
            row.fill(0.0);
            for (state, label) in self.states.iter().enumerate() {
                row[label.index()] += forward[state] * backward[state];
            }
            normalise(row);
            for (chance, onward) in backward.iter_mut().zip(table(place)) {
                *chance = onward.iter().zip(&ahead).map(|(onward, ahead)| onward * ahead).sum();
            }
            normalise(&mut backward);
        }
    }
}
