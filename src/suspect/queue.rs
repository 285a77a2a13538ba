//! `queue = labels + evidence`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::evidence::{Evidence, MainPlayer};
use super::grammar::Grammar;
use super::labeller::{Labeller, Labelling};
use crate::dataset::{Dataset, Label};
use crate::metrics::Predictions;
use crate::relabel::Labels;

/// Rounds of expectation and maximisation; the labeller has settled by then.
const ROUNDS: usize = 10;
/// With fewer main players than this share of clips, a dataset's actions are taken to say nothing.
const MIN_POSED: f64 = 0.25;

/// How doubtful one clip's label is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Suspect {
    /// The probability that the label is wrong; 0 once a person has decided.
    pub score: f64,
    /// The likeliest other label.
    pub suggested: Label,
    /// The probability that it is the right one.
    pub confidence: f64,
}

/// Every clip's probability of being mislabelled.
#[derive(Clone)]
pub struct Queue {
    pub(super) dataset: Arc<Dataset>,
    pub(super) grammar: Grammar,
    pub(super) labeller: Labeller,
    pub(super) evidence: Evidence,
    /// By clip; empty if the dataset's actions say nothing.
    pub(super) main_players: Vec<Option<MainPlayer>>,
    pub(super) labellings: Vec<Labelling>,
    /// A row per clip: each label's likelihood, from all the evidence about that clip alone.
    support: Vec<f64>,
    /// A row per clip: each label's probability of being the true one.
    probabilities: Vec<f64>,
    suspects: Vec<Suspect>,
    /// Every clip, the likeliest mislabel first.
    order: Vec<usize>,
}

impl Queue {
    /// Learns how the dataset was labelled, and judges every clip.
    pub fn new(dataset: &Arc<Dataset>, labels: &Labels, evidence: Evidence) -> Self {
        let (profile, clips) = (dataset.profile(), dataset.clips());
        let mut main_players: Vec<_> = clips.iter().map(|clip| MainPlayer::of(clip, profile)).collect();
        let mut slips = profile.cues.slips;
        if (main_players.iter().flatten().count() as f64) < MIN_POSED * clips.len() as f64 {
            (main_players, slips) = (Vec::new(), profile.cues.slips_without_poses);
        }
        let labelling = |clip: usize| Labelling {
            given: clips[clip].label,
            looks_like: main_players
                .get(clip)
                .and_then(|&player| profile.play_named(MainPlayer::looks_like(player, profile))),
        };
        // A grammar knows how common each label is. Without one, the dataset has to say.
        let mut counts = vec![1.0; profile.labels().len()];
        if profile.rally.links.is_empty() {
            clips.iter().for_each(|clip| counts[clip.label.index()] += 1.0);
        }
        let support =
            (0..clips.len()).flat_map(|clip| profile.labels().map(move |label| (clip, label))).map(|(clip, label)| {
                let pose = main_players.get(clip).map_or(1.0, |&player| MainPlayer::likelihood(player, label, profile));
                counts[label.index()] * pose * evidence.likelihood(clip, label, profile)
            });
        let support: Vec<_> = support.collect();
        let mut queue = Self {
            dataset: dataset.clone(),
            grammar: Grammar::new(profile),
            labeller: Labeller::new(profile, slips),
            labellings: (0..clips.len()).map(labelling).collect(),
            probabilities: vec![0.0; support.len()],
            suspects: clips.iter().map(|clip| Suspect { score: 0.0, suggested: clip.label, confidence: 0.0 }).collect(),
            order: Vec::new(),
            evidence,
            main_players,
            support,
        };
        let videos = Vec::from_iter(dataset.video_ranges());
        for round in 1..=ROUNDS {
            videos.iter().for_each(|video| queue.decode(video.clone(), labels));
            if round < ROUNDS {
                queue.fit_labeller();
            }
        }
        queue.judge(0..clips.len(), labels);
        queue.reorder(&videos);
        queue
    }

    /// Follows decisions on the clips with these indices. Only their videos are decoded again,
    /// with the labeller as it was learnt, so this takes microseconds.
    pub fn follow(&mut self, changed: &[usize], labels: &Labels) {
        let videos = BTreeSet::from_iter(changed.iter().map(|&clip| self.dataset.clips()[clip].id.video));
        let videos = Vec::from_iter(videos.into_iter().map(|video| self.dataset.video_range(video)));
        for clips in &videos {
            self.decode(clips.clone(), labels);
            self.judge(clips.clone(), labels);
        }
        self.reorder(&videos);
    }

    /// Finds the places of these videos' clips among the others, which are in order already.
    fn reorder(&mut self, videos: &[Range<usize>]) {
        let mut moved = Vec::from_iter(videos.iter().cloned().flatten());
        let mut is_moved = vec![false; self.suspects.len()];
        moved.iter().for_each(|&clip| is_moved[clip] = true);
        self.rank(&mut moved);
        let mut order = std::mem::take(&mut self.order);
        order.retain(|&clip| !is_moved[clip]);
        order.extend(moved);
        // The sort finds the two runs, and only merges them.
        self.rank(&mut order);
        self.order = order;
    }

    fn classes(&self) -> usize {
        self.dataset.profile().labels().len()
    }

    fn decode(&mut self, clips: Range<usize>, labels: &Labels) {
        let (profile, classes) = (self.dataset.profile(), self.classes());
        let rows = &mut self.probabilities[clips.start * classes..clips.end * classes];
        for (clip, row) in clips.clone().zip(rows.chunks_mut(classes)) {
            for label in profile.labels() {
                row[label.index()] = match &labels[clip] {
                    decided if decided.answer_status.is_firm() => f64::from(label == decided.label),
                    _ => {
                        self.support[clip * classes + label.index()]
                            * self.labeller.likelihood(self.labellings[clip], label, profile)
                    }
                };
            }
        }
        self.grammar.decode(&self.dataset, clips, rows);
    }

    fn fit_labeller(&mut self) {
        let mut tally = self.labeller.start_tally();
        for (&labelling, row) in self.labellings.iter().zip(self.probabilities.chunks(self.classes())) {
            self.labeller.count(&mut tally, labelling, row, self.dataset.profile());
        }
        self.labeller.learn(&tally);
    }

    fn judge(&mut self, clips: Range<usize>, labels: &Labels) {
        let classes = self.classes();
        for clip in clips {
            let (state, row) = (&labels[clip], clip * classes..(clip + 1) * classes);
            let others = self.dataset.profile().labels().filter(|&label| label != state.label);
            // A decision leaves every other label at zero, so then the clip's own evidence orders them.
            let merits = if state.answer_status.is_firm() { &self.support[row] } else { &self.probabilities[row] };
            let wrong: f64 = others.clone().map(|label| merits[label.index()]).sum();
            let score = if state.is_open() { calibrated(wrong, merits[state.label.index()]) } else { 0.0 };
            let suggested =
                others.max_by(|a, b| merits[a.index()].total_cmp(&merits[b.index()])).unwrap_or(state.label);
            let confidence = score * merits[suggested.index()] / wrong.max(f64::MIN_POSITIVE);
            self.suspects[clip] = Suspect { score, suggested, confidence };
        }
    }

    /// Every clip's standing, by its index.
    pub fn suspects(&self) -> &[Suspect] {
        &self.suspects
    }

    /// Sorts clips' indices so that the likeliest mislabel comes first.
    pub fn rank(&self, clips: &mut [usize]) {
        clips.sort_by(|&a, &b| self.suspects[b].score.total_cmp(&self.suspects[a].score).then(a.cmp(&b)));
    }

    /// Every clip's index, in that order.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// How many wrong labels are probably left.
    pub fn expected_wrong(&self) -> f64 {
        self.suspects.iter().map(|suspect| suspect.score).sum()
    }

    /// What the queue has to go on.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// Each clip's probability of each label being the true one.
    pub fn decoded(&self) -> Predictions {
        as_predictions(self.classes(), &self.probabilities)
    }
}

/// The chain takes its pieces of evidence to be independent, which they are not quite, so its
/// odds are too long. The power was fitted on simulated mislabels.
fn calibrated(wrong: f64, right: f64) -> f64 {
    let [wrong, right] = [wrong, right].map(|probability| probability.powf(0.7));
    wrong / (wrong + right)
}

fn as_predictions(classes: usize, probabilities: &[f64]) -> Predictions {
    Predictions::new(classes, probabilities.iter().map(|&probability| probability as f32).collect())
}

/// A model's predictions, each improved by those for the clips around it. No label is used.
pub fn along_the_rally(dataset: &Dataset, predictions: &Predictions) -> Predictions {
    let (profile, opinion) = (dataset.profile(), super::Opinion::new(String::new(), predictions.clone(), |_| true));
    let grammar = Grammar::new(profile);
    let decode = |clips: Range<usize>| {
        let cells = clips.clone().flat_map(|clip| profile.labels().map(move |label| (clip, label)));
        let mut rows: Vec<_> = cells.map(|(clip, label)| opinion.likelihood(clip, label).unwrap_or(1.0)).collect();
        grammar.decode(dataset, clips, &mut rows);
        rows
    };
    let rows: Vec<_> = dataset.video_ranges().flat_map(decode).collect();
    let decoded = as_predictions(predictions.classes(), &rows);
    let rows = decoded.rows().zip(predictions.rows()).map(|(decoded, own)| own.and(decoded).map(<[f32]>::to_vec));
    Predictions::of_rows(predictions.classes(), rows)
}
