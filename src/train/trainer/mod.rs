//! The training loop, which is the same for every model and stage.

mod batches;
mod gradients;
mod history;
mod loss_scale;
mod optimiser;
mod pupil;
mod resume;
mod tensorboard;

use anyhow::Result;
use jiff::Timestamp;

pub use self::history::{Epoch, History, Monitor};
use self::pupil::Pupil;
pub use self::resume::{Diary, Plan, Unfinished};
use self::resume::{Standing, load_module, save_module};
pub use self::tensorboard::write_events;
use super::device::Compute;
use super::input::{Example, Feed};
use super::network::{Ensemble, predict};
use super::recipe::{Config, Keep, Stage};
use super::threads::on_threads;
use crate::dataset::Profile;
use crate::metrics::{self, Predictions, Scores, likeliest};
use crate::model::{Goal, Loss, Model, balancing_weights};
use crate::progress::Progress;

/// The part of a snapshot that has the members as they were in their best epoch.
const BEST: &str = "best.model";

/// What to learn in one stage, and how.
pub struct Lesson<'a> {
    pub profile: &'a Profile,
    pub config: &'a Config,
    pub stage: Stage,
    /// The stage's, among the recipe's.
    pub place: usize,
    pub seed: u64,
    pub feed: Feed<'a>,
    pub train: Vec<Example<'a>>,
    /// The epoch that does best on these is kept; with none, the last is.
    pub val: Vec<Example<'a>>,
    pub diary: Option<Diary<'a>>,
}

impl<'a> Lesson<'a> {
    /// A short lesson on boxes, which keeps its last epoch and takes no snapshots.
    pub fn quick(profile: &'a Profile, config: &'a Config, seed: u64, train: Vec<Example<'a>>) -> Self {
        let stage = config.stages().remove(0);
        Self { profile, config, stage, place: 0, seed, feed: Feed::Boxes, train, val: Vec::new(), diary: None }
    }

    fn loss(&self) -> Result<Loss> {
        let mut loss = self.config.loss(self.profile).map_err(anyhow::Error::msg)?;
        if self.config.balance_classes == Some(true) {
            let (mut labels, mut actions) = (vec![0.0; loss.group_classes.len()], vec![0.0; loss.action_classes.len()]);
            for example in &self.train {
                labels[likeliest(&example.label)] += 1.0;
                example.take.players().iter().for_each(|player| actions[player.action.index()] += 1.0);
            }
            (loss.group_classes, loss.action_classes) = (balancing_weights(&labels), balancing_weights(&actions));
        }
        Ok(loss)
    }
}

/// Trains the members of a model side by side through one stage, and gives them back with the
/// number, in the whole history, of the epoch that was kept. It advances the progress by one for
/// each step of each member.
pub fn fit<M: Model>(
    members: Vec<M>,
    lesson: &Lesson,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<(Vec<M>, usize)> {
    let (stage, place, loss) = (&lesson.stage, lesson.place, lesson.loss()?);
    let earlier =
        lesson.diary.as_ref().and_then(|diary| diary.earlier).filter(|earlier| earlier.standing.stage == place);
    let mut standing = match earlier {
        Some(earlier) => earlier.standing.clone(),
        None => Standing { stage: place, start: monitor.history().epochs.len(), ..Standing::default() },
    };
    let pupil = |(number, model)| Pupil::new(model, number, earlier, lesson, compute);
    let mut pupils: Vec<_> = members.into_iter().enumerate().map(pupil).collect::<Result<_>>()?;
    let models = |pupils: &[Pupil<M>]| Vec::from_iter(pupils.iter().map(|pupil| pupil.model.valid()));
    let best_so_far = earlier
        .filter(|_| standing.best.is_some())
        .map(|earlier| load_module(models(&pupils), &earlier.snapshot.join(BEST)));
    let mut best = best_so_far.transpose()?;

    let already = monitor.history().epochs.len();
    for done in already..standing.start + stage.epochs {
        if standing.best.zip(stage.patience).is_some_and(|((_, epoch), patience)| done - epoch >= patience) {
            break;
        }
        let study = |pupil: Pupil<M>| pupil.study(done - standing.start, standing.start, &loss, lesson, monitor);
        // Small models do not keep several cores busy by themselves. A GPU has one queue anyway.
        let studied = match compute.is_gpu() {
            true => pupils.into_iter().map(study).collect::<Result<Vec<_>>>()?,
            false => on_threads("Training a member", pupils, study)?,
        };
        let loss = studied.iter().map(|(_, loss)| loss).sum::<f64>() / studied.len() as f64;
        pupils = studied.into_iter().map(|(pupil, _)| pupil).collect();

        let network = Ensemble::on(models(&pupils), compute);
        let scores = validate(&network, lesson, &monitor.progress)?;
        let (val_accuracy, val_macro_f1) = scores.map(|scores| (scores.accuracy, scores.macro_f1)).unzip();
        monitor.history().epochs.push(Epoch {
            stage: stage.name.clone(),
            ended: Timestamp::now(),
            loss,
            val_accuracy,
            val_macro_f1,
        });
        let merit = match stage.keep {
            Keep::BestF1 => val_macro_f1,
            Keep::BestAccuracy => val_accuracy,
            Keep::Last => None,
        };
        // Of epochs that tie, the later is kept; but a tie is no reason to be patient.
        let beats = |merit: &f32| {
            standing.best.is_none_or(|(best, _)| *merit > best || (*merit == best && stage.patience.is_none()))
        };
        if let Some(merit) = merit.map(|merit| merit as f32).filter(beats) {
            (standing.best, best) = (Some((merit, done + 1)), Some(network.members));
        }
        if let Some(diary) = lesson.diary.as_ref().filter(|diary| diary.is_due()) {
            standing.history.clone_from(&monitor.history());
            standing.drawn = pupils.iter().map(|pupil| pupil.rng.get_word_pos() as u64).collect();
            standing.loss_scales = pupils.iter().map(|pupil| pupil.loss_scale).collect();
            diary.write(&standing, |folder| {
                best.iter().try_for_each(|best: &Vec<M>| save_module(best.clone(), &folder.join(BEST)))?;
                pupils.iter().try_for_each(|pupil| pupil.save(folder))
            })?;
        }
    }
    let last = monitor.history().epochs.len();
    Ok((best.unwrap_or_else(|| models(&pupils)), standing.best.map_or(last, |(_, epoch)| epoch)))
}

fn validate<M: Model>(network: &Ensemble<M>, lesson: &Lesson, progress: &Progress) -> Result<Option<Scores>> {
    let takes = Vec::from_iter(lesson.val.iter().map(|example| example.take));
    let guesses = predict(network, &takes, lesson.feed, lesson.config, lesson.profile, progress)?;
    if lesson.stage.goal != Some(Goal::Actions) {
        let rows = guesses.into_iter().map(|guess| guess.map(|guess| guess.probabilities));
        let answers = Vec::from_iter(lesson.val.iter().map(|example| likeliest(&example.label)).enumerate());
        return Ok(metrics::scores(&Predictions::of_rows(lesson.profile.labels().len(), rows), &answers));
    }
    let (actions, mut rows, mut answers) = (lesson.profile.actions().len(), Vec::new(), Vec::new());
    for (guess, take) in guesses.iter().zip(takes) {
        for player in take.players() {
            let Some(&guessed) = guess.as_ref().and_then(|guess| guess.actions.get(&player.number)) else { continue };
            answers.push((rows.len(), player.action.index()));
            rows.push(Some((0..actions).map(|action| f32::from(action == guessed)).collect()));
        }
    }
    Ok(metrics::scores(&Predictions::of_rows(actions, rows), &answers))
}
