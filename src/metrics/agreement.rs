//! Agreement beyond chance between people who sort things into classes.

use std::collections::BTreeMap;

fn tally<T: Ord>(answers: impl IntoIterator<Item = T>) -> BTreeMap<T, f64> {
    let mut counts = BTreeMap::new();
    answers.into_iter().for_each(|answer| *counts.entry(answer).or_default() += 1.0);
    counts
}

/// Cohen's kappa of two people's answers. None if chance alone would make them agree on everything.
pub fn cohens_kappa<T: Ord>(pairs: &[[T; 2]]) -> Option<f64> {
    let count = pairs.len() as f64;
    let [firsts, seconds] = [0, 1].map(|person| tally(pairs.iter().map(|pair| &pair[person])));
    let by_chance = firsts.iter().map(|(answer, times)| times * seconds.get(answer).unwrap_or(&0.0)).sum::<f64>();
    let agreed = count * pairs.iter().filter(|[first, second]| first == second).count() as f64;
    (by_chance < count * count).then(|| (agreed - by_chance) / (count * count - by_chance))
}

/// Krippendorff's alpha for nominal answers, given each thing's answers by however many people. None as for kappa.
pub fn krippendorffs_alpha<T: Ord>(things: &[Vec<T>]) -> Option<f64> {
    let pairable = || things.iter().filter(|answers| answers.len() > 1);
    // Ordered pairs of different answers, over one less than the number of answers.
    let discord = |counts: BTreeMap<&T, f64>| {
        let all = counts.values().sum::<f64>();
        counts.values().map(|times| times * (all - times)).sum::<f64>() / (all - 1.0)
    };
    let observed = pairable().map(|answers| discord(tally(answers))).sum::<f64>();
    let by_chance = discord(tally(pairable().flatten()));
    (by_chance > 0.0).then(|| 1.0 - observed / by_chance)
}
