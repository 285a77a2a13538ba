//! A network's outputs as plain numbers, and a clip's probabilities from those for its frames.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{CPU_PICTURE_BATCH_SIZE, GPU_PICTURE_BATCH_SIZE, Network};
use crate::dataset::Profile;
use crate::metrics::likeliest;
use crate::model::{Branch, Encoded, Output, Scene};
use crate::progress::Progress;
use crate::train::input::{Feed, Take, View, in_mirror};
use crate::train::recipe::Config;
use crate::train::threads::share_out;

/// Clips are read this many at a time, unless they come as pictures, which are large and slow.
const CLIPS_AT_ONCE: usize = 64;
/// While one thread waits for a GPU's results, the others load their clips and keep its queue filled.
const GPU_WORKER_COUNT: usize = 3;

/// What one network makes of one scene.
#[derive(Clone, Debug)]
pub struct Reading {
    /// By label.
    pub logits: Vec<f32>,
    /// What they are made from.
    pub embedding: Vec<f32>,
    /// Players' numbers, each with logits by action.
    pub actions: Vec<(usize, Vec<f32>)>,
    /// For every head of every branch, and every player in its pools.
    pub weights: Vec<Weight>,
    /// Empty if the model has one branch.
    pub votes: Vec<Ballot>,
}

/// One attention head's weight on one player.
#[derive(Clone, Copy, Debug)]
pub struct Weight {
    /// The head's branch.
    pub branch: Branch,
    /// From 0.
    pub head: usize,
    /// The player's number.
    pub player: usize,
    /// Which of the head's pools the player is in, and how many it has.
    pub pool: (usize, usize),
    /// Those of a pool sum to 1.
    pub value: f32,
}

/// What one branch adds to the logits.
#[derive(Clone, Debug)]
pub struct Ballot {
    /// The branch.
    pub branch: Branch,
    /// By label, after the fusion weights.
    pub logits: Vec<f32>,
    /// By label, if its logits are weighted.
    pub fusion: Option<Vec<f32>>,
}

impl Reading {
    /// One for each scene. A model that reads `frames` scenes together says the same of each.
    pub(super) fn of_batch(output: Output, scenes: &[Scene], encoded: &[Encoded], frames: usize) -> Result<Vec<Self>> {
        let group = output.group.context("the model gave no label")?;
        let ([_, labels], logits) = (group.dims(), group.try_into_vec_as::<f32>()?);
        ensure!(logits.iter().all(|value| value.is_finite()), "the model's output is not a number");
        let embeddings = output.embedding.context("the model gave no embedding")?;
        let ([_, width], embeddings) = (embeddings.dims(), embeddings.try_into_vec_as::<f32>()?);
        let reading = |(logits, embedding): (&[f32], &[f32])| {
            let (logits, embedding) = (logits.into(), embedding.into());
            vec![Self { logits, embedding, actions: Vec::new(), weights: Vec::new(), votes: Vec::new() }; frames]
        };
        let mut readings = Vec::from_iter(logits.chunks(labels).zip(embeddings.chunks(width)).flat_map(reading));
        let number_in =
            |scene: usize, slot: usize| Some(scenes[scene].players[encoded[scene].slots[slot].player()?].number);
        if let Some(actions) = output.actions {
            let ([_, classes], slots) = (actions.dims(), encoded[0].slots.len());
            for (index, logits) in actions.try_into_vec_as::<f32>()?.chunks(classes).enumerate() {
                let scene = index / slots * frames + frames / 2;
                let Some(player) = number_in(scene, index % slots) else { continue };
                readings[scene].actions.push((player, logits.into()));
            }
        }
        for attention in output.attention {
            let ([_, heads, slots], branch, pools) = (attention.weights.dims(), attention.branch, attention.pools);
            for (index, value) in attention.weights.try_into_vec_as::<f32>()?.into_iter().enumerate() {
                let (scene, head, slot) = (index / slots / heads, index / slots % heads, index % slots);
                let Some(player) = number_in(scene, slot) else { continue };
                readings[scene].weights.push(Weight {
                    branch,
                    head,
                    player,
                    pool: (slot * pools / slots, pools),
                    value,
                });
            }
        }
        for vote in output.votes {
            let weighted = vote.fusion.iter().fold(vote.logits, |logits, weights| logits * weights.clone().unsqueeze());
            let fusion = vote.fusion.map(|weights| weights.try_into_vec_as::<f32>()).transpose()?;
            for (reading, logits) in readings.iter_mut().zip(weighted.try_into_vec_as::<f32>()?.chunks(labels)) {
                reading.votes.push(Ballot { branch: vote.branch, logits: logits.into(), fusion: fusion.clone() });
            }
        }
        Ok(readings)
    }
}

/// A clip's scenes with their pixels; and their mirror images, if those are read too.
#[derive(Clone, Debug)]
pub struct Viewing {
    /// By shot.
    pub plain: Vec<Scene>,
    /// By shot, or empty.
    pub mirrored: Vec<Scene>,
}

impl Viewing {
    pub(in crate::train) fn of(take: &Take, feed: Feed, config: &Config) -> Result<Self> {
        let scenes = |mirrored| feed.scenes(&Vec::from_iter(View::all(take, mirrored)));
        Ok(Self {
            plain: scenes(false)?,
            mirrored: if config.reads_mirrored(false) { scenes(true)? } else { Vec::new() },
        })
    }

    /// The same, with one player left out.
    pub fn without(&self, player: usize) -> Self {
        let mut rest = self.clone();
        for scene in rest.plain.iter_mut().chain(&mut rest.mirrored) {
            scene.players.iter_mut().for_each(|other| other.is_left_out = other.number == player);
        }
        rest
    }
}

/// What a network makes of a [`Viewing`].
#[derive(Clone, Debug)]
pub struct Judgement {
    /// By shot, and then by member. They are for the plain scenes.
    pub readings: Vec<Vec<Reading>>,
    /// By shot, member and label; averaged with those for the mirror image.
    logits: Vec<Vec<Vec<f32>>>,
}

impl Judgement {
    /// The clip's: each member's softmax of its mean logits, averaged. None if it has no shots.
    pub fn probabilities(&self) -> Option<Vec<f32>> {
        (!self.logits.is_empty()).then(|| probabilities(&self.logits))
    }

    fn guess(&self) -> Option<Guess> {
        let mut by_player = BTreeMap::<_, Vec<_>>::new();
        for (number, logits) in self.readings.iter().flatten().flat_map(|reading| &reading.actions) {
            by_player.entry(*number).or_default().push(logits);
        }
        let actions = by_player.into_iter().map(|(number, logits)| (number, likeliest(&mean(logits)))).collect();
        let joined = |members: &Vec<Reading>| {
            Vec::from_iter(members.iter().flat_map(|reading| reading.embedding.iter().copied()))
        };
        Some(Guess { probabilities: self.probabilities()?, actions, embedding: mean(self.readings.iter().map(joined)) })
    }

    /// Those that one shot would give alone.
    pub fn probabilities_of(&self, shot: usize) -> Vec<f32> {
        probabilities(&self.logits[shot..=shot])
    }
}

fn probabilities(by_shot: &[Vec<Vec<f32>>]) -> Vec<f32> {
    mean((0..by_shot[0].len()).map(|member| softmax(&mean(by_shot.iter().map(|logits| &logits[member])))))
}

/// Of rows of one length, place by place.
pub fn mean(rows: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Vec<f32> {
    let (mut sums, mut count) = (Vec::new(), 0.0);
    for row in rows {
        sums.resize(row.as_ref().len(), 0.0);
        sums.iter_mut().zip(row.as_ref()).for_each(|(sum, value)| *sum += value);
        count += 1.0;
    }
    sums.into_iter().map(|sum| sum / count).collect()
}

/// Probabilities from logits.
pub fn softmax(logits: &[f32]) -> Vec<f32> {
    let greatest = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - greatest).exp()).sum();
    logits.iter().map(|logit| (logit - greatest).exp() / total).collect()
}

pub fn judge(network: &dyn Network, viewings: Vec<Viewing>, profile: &Profile) -> Result<Vec<Judgement>> {
    let counts = Vec::from_iter(viewings.iter().map(|viewing| [viewing.plain.len(), viewing.mirrored.len()]));
    let scenes =
        Vec::from_iter(viewings.into_iter().flat_map(|viewing| viewing.plain.into_iter().chain(viewing.mirrored)));
    let mut readings = network.read(&scenes)?.into_iter();
    let judgement = |counts: [usize; 2]| {
        let [plain, mirrored] = counts.map(|count| Vec::from_iter(readings.by_ref().take(count)));
        let logits = plain.iter().enumerate().map(|(shot, members)| {
            let averaged = |(member, reading): (usize, &Reading)| {
                let reflected = mirrored.get(shot).map(|members| in_mirror(&members[member].logits, profile));
                mean([&reading.logits].into_iter().chain(&reflected))
            };
            members.iter().enumerate().map(averaged).collect()
        });
        Judgement { logits: logits.collect(), readings: plain }
    };
    Ok(counts.into_iter().map(judgement).collect())
}

/// What a model says about a clip.
#[derive(Clone, Debug)]
pub struct Guess {
    /// By label.
    pub probabilities: Vec<f32>,
    /// The index of each player's likeliest action, by their number; empty if it has no say on those.
    pub actions: BTreeMap<usize, usize>,
    /// Its members' embeddings end to end, as the mean over the frames. Runs do not store it.
    pub embedding: Vec<f32>,
}

/// One for each of `takes` that has shots.
pub fn predict(
    network: &dyn Network,
    takes: &[&Take],
    feed: Feed,
    config: &Config,
    profile: &Profile,
    progress: &Progress,
) -> Result<Vec<Option<Guess>>> {
    let shots = takes.iter().map(|take| take.shots.len()).fold(1, usize::max);
    let has_pictures = matches!(feed, Feed::Frames(_));
    let at_once = match has_pictures {
        true if network.is_on_gpu() => (GPU_PICTURE_BATCH_SIZE / shots).max(1),
        true => (CPU_PICTURE_BATCH_SIZE / shots).max(1),
        false if network.is_on_gpu() => CLIPS_AT_ONCE,
        // Few enough for their features to stay in the processor's cache.
        false => (CLIPS_AT_ONCE / shots).max(1),
    };
    let chunks = Vec::from_iter(takes.chunks(at_once));
    let workers = match (network.is_on_gpu(), has_pictures) {
        (true, _) => GPU_WORKER_COUNT,
        (false, true) => 1,
        // Small models do not keep several cores busy by themselves.
        (false, false) => rayon::current_num_threads(),
    };
    let guesses = share_out("Predicting", &chunks, workers, |takes| {
        progress.check()?;
        let viewings = takes.par_iter().map(|take| Viewing::of(take, feed, config)).collect::<Result<_>>()?;
        Ok(Vec::from_iter(judge(network, viewings, profile)?.iter().map(Judgement::guess)))
    })?;
    Ok(guesses.concat())
}
