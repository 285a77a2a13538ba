//! Running a model to see whom it looks at.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{Explanation, Lens, Map, Mark, Person, Vote};
use crate::dataset::{Clip, Dataset, Media, Side, Sighting};
use crate::metrics::likeliest;
use crate::model::Rung;
use crate::progress::Progress;
use crate::suspect::{find_touches, nearest_to_key};
use crate::train::{Compute, Judgement, Predictor, RunInfo, Take, Viewing, Weight, mean, softmax};

/// A run or a checkpoint, ready to explain a dataset's clips.
pub struct Explainer {
    /// How the run was made.
    pub info: RunInfo,
    dataset: Arc<Dataset>,
    predictor: Predictor,
}

impl Explainer {
    /// `cache` is the user's cache folder.
    pub fn open(run: &Path, dataset: &Arc<Dataset>, cache: &Path) -> Result<Self> {
        let info = RunInfo::read(run, dataset.profile())?;
        let config = &info.request()?.config;
        ensure!(
            config.model.rung().is_none_or(Rung::has_players),
            "{} reads whole frames, so it has no players to weigh",
            config.model
        );
        Ok(Self { predictor: Predictor::load(run, &info, dataset.profile(), cache)?, info, dataset: dataset.clone() })
    }

    /// Explains clips, given by index, and hands each to `take_in` with its index. Those without
    /// frames are skipped if the model reads pixels. Leaving the players out takes a pass for each,
    /// so it is done only if asked for. `compute` serves for features that are not cached yet.
    pub fn explain(
        &self,
        clips: &[usize],
        leave_out: bool,
        compute: &Compute,
        progress: &Progress,
        mut take_in: impl FnMut(usize, Explanation) -> Result<()>,
    ) -> Result<()> {
        let annotated = Vec::from_iter(clips.iter().map(|&clip| &self.dataset.clips()[clip]));
        let mut takes = Take::of_clips(&self.dataset, &annotated, self.predictor.config(), progress)?;
        self.predictor.prepare(&self.dataset, &mut takes, compute, progress)?;
        progress.begin("Weighing the players", clips.len());
        for ((&index, clip), take) in clips.iter().zip(annotated).zip(&takes) {
            if let Some(explanation) = self.explain_take(clip, take, leave_out)? {
                take_in(index, explanation)?;
            }
            progress.advance()?;
        }
        Ok(())
    }

    /// Explains one clip through every lens; none if the model reads pixels and the clip has no frames.
    pub fn explain_one(&self, clip: usize, compute: &Compute, progress: &Progress) -> Result<Option<Explanation>> {
        let mut only = None;
        self.explain(&[clip], true, compute, progress, |_, explanation| {
            only = Some(explanation);
            Ok(())
        })?;
        Ok(only)
    }

    fn explain_take(&self, clip: &Clip, take: &Take, leave_out: bool) -> Result<Option<Explanation>> {
        let media = self.predictor.config().media(&self.dataset, clip);
        let (people, whole) = (Self::people(clip, &media, take), self.predictor.viewing(take)?);
        let lacking = people.iter().filter(|_| leave_out).map(|person| whole.without(person.number));
        let judgements =
            self.predictor.judge([whole.clone()].into_iter().chain(lacking).collect(), self.dataset.profile())?;
        let [judgement, without @ ..] = &judgements[..] else { return Ok(None) };
        let Some(probabilities) = judgement.probabilities() else { return Ok(None) };

        let weights = judgement.readings.iter().flatten().flat_map(|reading| &reading.weights);
        let lenses = weights.flat_map(|weight| [None, Some(weight.head)].map(|head| (weight.branch, head)));
        let mut maps = Vec::from_iter(BTreeSet::from_iter(lenses).into_iter().map(|(branch, head)| {
            let is_its = |weight: &Weight| weight.branch == branch && head.is_none_or(|head| head == weight.head);
            attention(Lens::Attention(branch, head), is_its, judgement, &people)
        }));
        maps.extend(leave_out.then(|| left_out(likeliest(&probabilities), judgement, without, &whole, &people)));
        let frames = take.shots.iter().map(|shot| shot.offset).collect();
        Ok(Some(Explanation { clip: clip.id, frames, media, people, probabilities, votes: votes(judgement), maps }))
    }

    /// Those whom the model is shown in any frame.
    fn people(clip: &Clip, media: &Media, take: &Take) -> Vec<Person> {
        let (mut sightings, touches) = (media.sightings(clip, 0), find_touches(clip, media));
        let toucher = nearest_to_key(&touches).map(|place| sightings[touches[place].player].number);
        sightings.retain(|seen| {
            take.shots.iter().flat_map(|shot| &shot.scene.players).any(|player| player.number == seen.number)
        });
        sightings.sort_by(|a, b| a.bounds.centre().x.total_cmp(&b.bounds.centre().x));
        let person = |seen: &Sighting| Person {
            number: seen.number,
            action: seen.action,
            team: seen.side,
            takes_part: seen.track.is_some_and(|track| media.tracks[track].takes_part),
            touches_ball: toucher == Some(seen.number),
        };
        sightings.iter().map(person).collect()
    }
}

fn average(values: impl Iterator<Item = f32>) -> Option<f32> {
    mean(values.map(|value| [value])).pop()
}

/// The mean of the weights that `is_its` picks, over their heads and the ensemble's members.
fn attention(lens: Lens, is_its: impl Fn(&Weight) -> bool, judgement: &Judgement, people: &[Person]) -> Map {
    let marks = Vec::from_iter(judgement.readings.iter().map(|members| {
        let weights =
            Vec::from_iter(members.iter().flat_map(|reading| &reading.weights).filter(|weight| is_its(weight)));
        let mark = |person: &Person| {
            let own = Vec::from_iter(weights.iter().filter(|weight| weight.player == person.number));
            let (place, pools) = own.first()?.pool;
            let in_pool = weights.iter().filter(|weight| weight.pool.0 == place).count();
            Some(Mark {
                value: average(own.iter().map(|weight| weight.value))?,
                chance: Some(own.len() as f32 / in_pool as f32),
                pool: (pools == Side::BOTH.len()).then(|| Side::BOTH[place]),
            })
        };
        Vec::from_iter(people.iter().map(mark))
    }));
    let overall = (0..people.len()).map(|person| average(marks.iter().filter_map(|marks| Some(marks[person]?.value))));
    Map { lens, overall: overall.collect(), marks }
}

/// `without` has a judgement for each of `people`.
fn left_out(label: usize, whole: &Judgement, without: &[Judgement], viewing: &Viewing, people: &[Person]) -> Map {
    let marks = viewing.plain.iter().enumerate().map(|(shot, scene)| {
        let mark = |(person, without): (&Person, &Judgement)| {
            let value = whole.probabilities_of(shot)[label] - without.probabilities_of(shot)[label];
            let is_there = scene.players.iter().any(|player| player.number == person.number);
            is_there.then_some(Mark { value, chance: None, pool: None })
        };
        people.iter().zip(without).map(mark).collect()
    });
    let overall = without.iter().map(|without| Some(whole.probabilities()?[label] - without.probabilities()?[label]));
    Map { lens: Lens::LeftOut, marks: marks.collect(), overall: overall.collect() }
}

fn votes(judgement: &Judgement) -> Vec<Vote> {
    let readings = || judgement.readings.iter().flatten();
    let ballots = readings().take(1).flat_map(|reading| &reading.votes).enumerate();
    let vote = ballots.map(|(place, ballot)| Vote {
        branch: ballot.branch,
        probabilities: softmax(&mean(readings().map(|reading| &reading.votes[place].logits))),
        fusion: ballot.fusion.clone(),
    });
    vote.collect()
}
