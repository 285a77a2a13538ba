//! Sorting runs into the rows of a comparison.

use crate::dataset::Dataset;
use crate::metrics::Answer;
use crate::relabel::{CURRENT, Version};
use crate::train::{Request, Run, Trial};
use crate::words::count;

/// The runs that make one row: a model, trained on one version of the labels.
#[derive(Clone, Debug)]
pub struct Entrant<'a> {
    pub(super) model: String,
    pub(super) trained_on: String,
    /// By seed, and then by fold.
    pub(super) seeds: Vec<Vec<&'a Run>>,
}

impl<'a> Entrant<'a> {
    /// A study's rows. One that has not learnt the latest fixes of its version says so in its name.
    pub fn of_trials(trials: &'a [Trial], versions: &[Version]) -> Vec<Self> {
        let entrant = |trials: &'a [Trial]| {
            let Trial { variant, version, .. } = &trials[0];
            let now = versions.iter().filter(|now| now.name == *version);
            let missed = now.flat_map(|now| {
                trials.iter().flat_map(|trial| trial.run.fixes_since(&now.dataset, &now.labels.usable()))
            });
            let trained_on = match std::collections::BTreeSet::from_iter(missed).len() {
                0 => version.clone(),
                fixes => format!("{version}, {} ago", count(fixes, "fix")),
            };
            let seeds =
                trials.chunk_by(|a, b| a.seed == b.seed).map(|folds| folds.iter().map(|trial| &trial.run).collect());
            Self { model: variant.clone(), trained_on, seeds: seeds.collect() }
        };
        trials.chunk_by(|a, b| (&a.variant, &a.version) == (&b.variant, &b.version)).map(entrant).collect()
    }

    /// Runs that were made apart. Those of one recipe are one model, and those that also learnt the same labels are its seeds.
    pub fn of_runs(runs: &[&'a Run], versions: &[Version]) -> Vec<Self> {
        let recipe = |run: &Run| {
            let request = run.info.retrainable().ok().filter(|_| run.info.retrained_from.is_none())?;
            Some(Request { seed: 0, labels: String::new(), ..request.clone() })
        };
        let mut models: Vec<Vec<&Run>> = Vec::new();
        let mut ids = std::collections::HashSet::new();
        for &run in runs.iter().filter(|run| recipe(run).is_none() || ids.insert(&run.info.id)) {
            match models.iter_mut().find(|model| recipe(run).is_some() && recipe(model[0]) == recipe(run)) {
                Some(model) => model.push(run),
                None => models.push(vec![run]),
            }
        }
        let mut entrants: Vec<Self> = Vec::new();
        for model in &models {
            let (first, start) = (&model[0].info, entrants.len());
            let is_only_of_kind = models.iter().filter(|other| other[0].info.kind() == first.kind()).count() == 1;
            let mut name = if model.len() > 1 && is_only_of_kind { first.kind() } else { first.name.clone() };
            if entrants.iter().any(|other| other.model == name) {
                name = model[0].folder.display().to_string();
            }
            for &run in model {
                let trained_on = labels_of(run, versions);
                match entrants[start..].iter_mut().find(|entrant| entrant.trained_on == trained_on) {
                    Some(entrant) => entrant.seeds.push(vec![run]),
                    None => entrants.push(Self { model: name.clone(), trained_on, seeds: vec![vec![run]] }),
                }
            }
            entrants[start..].sort_by_key(|entrant| {
                versions.iter().position(|version| version.name == entrant.trained_on).unwrap_or(usize::MAX)
            });
        }
        entrants
    }

    /// The one of a seed's folds whose word counts on a clip.
    fn judge(folds: &[&'a Run], dataset: &Dataset, clip: usize) -> &'a Run {
        let holds_out = |run: &&&Run| {
            let held_out = run.info.request.as_ref().and_then(|request| request.held_out.as_ref());
            held_out.is_some_and(|videos| videos.contains(&dataset.clips()[clip].id.video))
        };
        folds.iter().find(holds_out).unwrap_or(&folds[0])
    }

    /// Whether a seed's folds give a clip this class.
    pub(super) fn is_right(folds: &[&'a Run], dataset: &Dataset, (clip, class): Answer) -> bool {
        Self::judge(folds, dataset, clip).predictions.best(clip) == Some(class)
    }

    pub(super) fn predicts(&self, dataset: &Dataset, clip: usize) -> bool {
        self.seeds.iter().all(|folds| Self::judge(folds, dataset, clip).predictions.row(clip).is_some())
    }

    pub(super) fn has_seen(&self, dataset: &Dataset, clip: usize) -> bool {
        self.seeds.iter().any(|folds| Self::judge(folds, dataset, clip).has_seen(dataset.clips()[clip].id.video))
    }
}

/// The version that a run learnt, by what it learnt: "current" meant something else when it was trained.
fn labels_of(run: &Run, versions: &[Version]) -> String {
    let Ok(request) = run.info.retrainable() else { return String::new() };
    let fitting =
        versions.iter().filter(|version| run.fixes_since(&version.dataset, &version.labels.usable()).is_empty());
    let fitting = fitting.min_by_key(|version| version.fingerprint != run.info.labels_fingerprint);
    match fitting {
        Some(version) => version.name.clone(),
        None if request.labels != CURRENT => request.labels.clone(),
        None => format!("labels {:.6}", run.info.labels_fingerprint),
    }
}
