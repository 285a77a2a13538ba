//! The queue of suspects, and gathering its evidence.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{Happening, Job, Workspace};
use crate::dataset::Dataset;
use crate::files::write_whole;
use crate::metrics::Predictions;
use crate::progress::Progress;
use crate::relabel::{Journal, Labels};
use crate::suspect::{Evidence, KeyTouch, Opinion, Queue, read_ball, read_ball_of};
use crate::train::{Run, Take, fold_config, out_of_fold, predictions_csv, read_predictions};

/// After more decisions at once than this, the queue learns anew how the dataset was labelled.
const MANY_DECISIONS: usize = 50;

/// Evidence with the dataset as it was then, which tells what has been edited since.
type Dated<T> = (Arc<Dataset>, T);

/// A queue, and the work that is sharpening it.
pub(super) struct Ranking {
    queue: Queue,
    /// Its successor, and the clips that have been decided since that was begun.
    rebuilding: Option<(Job<Queue>, Vec<usize>)>,
    /// Whether there is newer evidence than that has.
    is_outrun: bool,
    ball: Option<Dated<Vec<Option<KeyTouch>>>>,
    following_ball: Option<Job<Dated<Vec<Option<KeyTouch>>>>>,
    folds: Option<Dated<Arc<Opinion>>>,
    training_folds: Option<Job<Option<Dated<Arc<Opinion>>>>>,
    /// The open runs that are evidence too.
    runs: Vec<PathBuf>,
}

impl Ranking {
    pub(super) fn is_working(&self) -> bool {
        self.rebuilding.is_some() || self.following_ball.is_some() || self.training_folds.is_some()
    }
}

/// The default model's opinion: out of fold by video, from the cache if it is there.
///
/// It learns from the labels as decoded with the `evidence` so far, not as given, or it would
/// learn the labellers' flaw. It does not learn from decisions, so the cache outlasts them.
pub fn fold_opinion(
    dataset: &Arc<Dataset>,
    evidence: Evidence,
    seed: u64,
    cache: &Path,
    progress: &Arc<Progress>,
) -> Result<Option<Arc<Opinion>>> {
    let targets = Queue::new(dataset, &Labels::new(dataset, &Journal::default()), evidence).decoded();
    let file = cache.join("folds").join(cache_key(dataset, &targets, seed)? + ".csv");
    let predictions = match read_predictions(&file, dataset) {
        Some(predictions) => predictions,
        None => {
            let Some(predictions) = out_of_fold(dataset, &targets, seed, progress)? else { return Ok(None) };
            // If this cannot be saved, the folds are merely trained again next time.
            let _ = write_whole(&file, &predictions_csv(&predictions, dataset)?);
            predictions
        }
    };
    Ok(Some(Arc::new(Opinion::new("a model that never saw this video".into(), predictions, |_| true))))
}

fn cache_key(dataset: &Dataset, targets: &Predictions, seed: u64) -> Result<String> {
    let recipe = serde_json::to_string(&fold_config(dataset.clips().len(), dataset.profile()))?;
    let mut hash = Sha256::new_with_prefix(format!(
        "{} {recipe} {seed} {}",
        env!("CARGO_PKG_VERSION"),
        Take::fingerprint(&Take::key_frames(dataset))
    ));
    hash.update(Vec::from_iter(
        dataset.clips().iter().flat_map(|clip| clip.players.iter()).map(|player| player.action.index() as u8),
    ));
    hash.update(Vec::from_iter(targets.rows().flatten().flatten().flat_map(|probability| probability.to_le_bytes())));
    Ok(hex::encode(&hash.finalize()[..12]))
}

/// A run's opinion, on the videos whose labels it has never seen.
pub fn run_opinion(run: &Run, dataset: &Dataset) -> Arc<Opinion> {
    let name = format!("the run {}", run.info.name);
    Arc::new(Opinion::new(name, run.predictions.clone(), |clip| !run.has_seen(dataset.clips()[clip].id.video)))
}

impl Workspace {
    /// Makes the queue from the annotations alone. It follows every decision from then on.
    pub fn start_queue(&mut self) {
        let queue = Queue::new(&self.dataset, &self.visible, Evidence::default());
        self.ranking = Some(Ranking {
            queue,
            rebuilding: None,
            is_outrun: false,
            ball: None,
            following_ball: None,
            folds: None,
            training_folds: None,
            runs: Vec::new(),
        });
        self.revision += 1;
    }

    /// Gathers the rest of the queue's evidence in the background: the ball, and then the model.
    pub fn start_gathering(&mut self) {
        let (dataset, Some(ranking)) = (self.dataset.clone(), &mut self.ranking) else { return };
        let work = move |progress: &Arc<Progress>| Ok((dataset.clone(), read_ball(&dataset, progress)?));
        ranking.following_ball = Some(Job::spawn("Following the ball", &self.options.waker, work));
    }

    /// The queue, once it has been started.
    pub fn queue(&self) -> Option<&Queue> {
        self.ranking.as_ref().map(|ranking| &ranking.queue)
    }

    /// How far the gathering of evidence is, while it goes on.
    pub fn gathering(&self) -> Option<&Progress> {
        let ranking = self.ranking.as_ref()?;
        ranking.training_folds.as_ref().map(Job::progress).or(ranking.following_ball.as_ref().map(Job::progress))
    }

    /// Whether the run in `folder` is evidence for the queue.
    pub fn is_evidence(&self, folder: &Path) -> bool {
        self.ranking.iter().flat_map(|ranking| &ranking.runs).any(|other| other == folder)
    }

    /// Makes an open run evidence for the queue, or no longer so.
    pub fn set_evidence(&mut self, folder: &Path, wanted: bool) {
        let changes = self.is_evidence(folder) != wanted;
        if let Some(ranking) = self.ranking.as_mut().filter(|_| changes) {
            ranking.runs.retain(|other| other != folder);
            ranking.runs.extend(wanted.then(|| folder.to_owned()));
            self.rank_anew();
        }
    }

    /// Starts ranking with all the evidence so far, and follows the ball again in clips that have been edited since.
    pub(super) fn rank_anew(&mut self) {
        let (dataset, Some(ranking)) = (&self.dataset, &mut self.ranking) else { return };
        ranking.is_outrun = ranking.rebuilding.is_some();
        if ranking.is_outrun {
            return;
        }
        let runs = self.runs.iter().filter(|open| ranking.runs.contains(&open.run.folder));
        let runs = Vec::from_iter(runs.map(|open| run_opinion(&open.run, dataset)));
        let ball = ranking.ball.as_ref().map(|(_, ball)| ball.clone()).unwrap_or_default();
        let (now, labels, folds) = (dataset.clone(), self.visible.clone(), ranking.folds.clone());
        let work = move |_: &_| {
            // The folds take too long to train again for each box, so they are silent on edited clips until the next start.
            let folds = folds.map(|(then, opinion)| Opinion::clone(&opinion).abstaining(now.recast_since(&then)));
            Ok(Queue::new(
                &now,
                &labels,
                Evidence { ball, models: folds.map(Arc::new).into_iter().chain(runs).collect() },
            ))
        };
        ranking.rebuilding = Some((Job::spawn("Ranking", &self.options.waker, work), Vec::new()));

        if let Some((then, mut ball)) = ranking.ball.clone().filter(|(then, _)| !Arc::ptr_eq(then, dataset)) {
            let now = dataset.clone();
            ranking.following_ball = Some(Job::spawn("Following the ball", &self.options.waker, move |_| {
                now.amended_since(&then).for_each(|clip| ball[clip] = read_ball_of(&now, &now.clips()[clip]));
                Ok((now, ball))
            }));
        }
    }

    /// Follows decisions on these clips at once, and after many learns the rest in the background.
    pub(super) fn rerank(&mut self, clips: &[usize]) {
        let Some(Ranking { queue, rebuilding, .. }) = &mut self.ranking else { return };
        queue.follow(clips, &self.visible);
        rebuilding.iter_mut().for_each(|(_, since)| since.extend(clips));
        if clips.len() > MANY_DECISIONS {
            self.rank_anew();
        }
    }

    /// Puts a rebuilt queue in the place of the old one, once it is ready.
    pub(super) fn finish_ranking(&mut self) -> Option<Happening> {
        let ranking = self.ranking.as_mut()?;
        let outcome = ranking.rebuilding.as_ref()?.0.try_finish()?;
        let (_, since) = ranking.rebuilding.take()?;
        self.revision += 1;
        let follow = |queue| {
            ranking.queue = queue;
            ranking.queue.follow(&since, &self.visible);
        };
        let failure = outcome.map(follow).err();
        if ranking.is_outrun {
            self.rank_anew();
        }
        failure.map(Happening::EvidenceFailed)
    }

    /// Takes in evidence that has arrived, and starts on the next.
    pub(super) fn finish_gathering(&mut self) -> Option<Happening> {
        let ranking = self.ranking.as_mut()?;
        let outcome = match Job::take_finished(&mut ranking.following_ball) {
            None => Job::take_finished(&mut ranking.training_folds)?.map(|folds| ranking.folds = folds),
            Some(followed) => followed.map(|(dataset, ball)| {
                if ranking.ball.replace((dataset.clone(), ball.clone())).is_none() {
                    let (cache, evidence) =
                        (self.options.home.cache().to_owned(), Evidence { ball, models: Vec::new() });
                    let work = move |progress: &_| {
                        Ok(fold_opinion(&dataset, evidence, 0, &cache, progress)?.map(|opinion| (dataset, opinion)))
                    };
                    ranking.training_folds = Some(Job::spawn("Training the queue's model", &self.options.waker, work));
                }
            }),
        };
        outcome.map(|()| self.rank_anew()).err().map(Happening::EvidenceFailed)
    }
}
