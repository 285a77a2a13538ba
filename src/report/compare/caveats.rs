//! What flatters or weakens a comparison's runs.

use super::Entrant;
use crate::dataset::Dataset;
use crate::relabel::{Shown, Version};
use crate::report::Prompted;
use crate::train::Run;
use crate::words::{count, percent};

pub fn all(dataset: &Dataset, entrants: &[Entrant], versions: &[Version], clips: &[usize]) -> Vec<String> {
    let players = |clip: usize| &dataset.clips()[clip].players;
    let recast = clips
        .iter()
        .filter(|&&clip| versions.iter().any(|version| version.dataset.clips()[clip].players != *players(clip)));
    let recast = Some(recast.count()).filter(|&clips| clips > 0).map(|clips| {
        format!(
            "The players of {} have been edited. A run has one prediction for each, whichever version it is tested on.",
            count(clips, "clip")
        )
    });
    let of_queue = versions.iter().filter_map(|version| of_queue(dataset, entrants, version, clips));
    recast.into_iter().chain(of_queue).chain(of_runs(dataset, entrants, versions, clips)).collect()
}

/// The queue has a model on boxes behind it, so its suggestions may favour such models.
fn of_queue(dataset: &Dataset, entrants: &[Entrant], version: &Version, clips: &[usize]) -> Option<String> {
    let (fixes, answers) = Prompted::without(Shown::BY_QUEUE, clips.iter().copied(), dataset, &version.labels);
    if fixes == 0 {
        return None;
    }
    let right = |folds: &Vec<&Run>| answers.iter().filter(|&&answer| Entrant::is_right(folds, dataset, answer)).count();
    let accuracy = |Entrant { seeds, .. }: &Entrant| {
        percent(seeds.iter().map(right).sum::<usize>() as f64 / (seeds.len() * clips.len()) as f64)
    };
    Some(format!(
        "Tested on {}, without the {} made with the queue's suggestion on screen, the rows score: {}.",
        version.name,
        count(fixes, "fix"),
        Vec::from_iter(entrants.iter().map(accuracy)).join(", ")
    ))
}

fn of_runs(dataset: &Dataset, entrants: &[Entrant], versions: &[Version], clips: &[usize]) -> Vec<String> {
    let mut caveats = Vec::new();
    let runs = entrants.iter().flat_map(|entrant| entrant.seeds.iter().flatten().map(move |run| (entrant, run)));
    for (entrant, run) in runs {
        let by = Shown::by_run(run.info.family());
        let prompted = versions.iter().filter_map(|version| {
            let prompted = Prompted::new(&by, clips.iter().copied(), dataset, &version.labels, &run.predictions);
            Some(format!("{}, tested on {}: {}.", run.info.name, version.name, prompted.describe("its")?))
        });
        for caveat in prompted.chain(run.caveats().iter().map(|caveat| format!("{}: {caveat}.", entrant.model))) {
            if !caveats.contains(&caveat) {
                caveats.push(caveat);
            }
        }
    }
    caveats
}
