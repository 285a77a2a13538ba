//! How sure a figure is. Clips of one video are alike, so whole videos are drawn, never single clips.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const RESAMPLES: usize = 2000;
/// Up to this many videos, the paired test tries every assignment of signs.
const EXACT_VIDEOS: usize = 16;
const SIGN_DRAWS: usize = 9999;
/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// Videos drawn with replacement. All the figures of one table share the draws, and are the same every time.
pub struct Resampler {
    /// By draw: how often it has each video, over the number of its clips.
    weights: Vec<Vec<f64>>,
}

impl Resampler {
    /// For videos that have these numbers of clips.
    pub fn new(clips: &[usize]) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let draw = |_| {
            let mut times = vec![0; clips.len()];
            clips.iter().for_each(|_| times[rng.random_range(0..clips.len())] += 1);
            let total: usize = times.iter().zip(clips).map(|(times, clips)| times * clips).sum();
            times.into_iter().map(|times| times as f64 / total as f64).collect()
        };
        Self { weights: (0..if clips.len() > 1 { RESAMPLES } else { 0 }).map(draw).collect() }
    }

    /// The 95% percentile interval of a mean over clips, given its sum in each video. One video gives none.
    pub fn interval(&self, sums: &[f64]) -> Option<[f64; 2]> {
        let mean = |weights: &Vec<f64>| weights.iter().zip(sums).map(|(weight, sum)| weight * sum).sum::<f64>();
        let mut means = Vec::from_iter(self.weights.iter().map(mean));
        means.sort_unstable_by(f64::total_cmp);
        let tail = RESAMPLES / 40;
        Some([*means.get(tail)?, means[RESAMPLES - 1 - tail]])
    }
}

/// A paired permutation test: the chance of a total as far from 0, were each video's difference as likely
/// to have the other sign.
pub fn paired_p_value(differences: &[f64]) -> f64 {
    const TIE: f64 = 1e-9;
    let differences = Vec::from_iter(differences.iter().copied().filter(|difference| difference.abs() > TIE));
    let observed = differences.iter().sum::<f64>();
    let totals = if differences.len() <= EXACT_VIDEOS {
        let with_both_signs =
            |totals: Vec<f64>, next: &f64| totals.iter().flat_map(|total| [total + next, total - next]).collect();
        differences.iter().fold(vec![0.0], with_both_signs)
    } else {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let draw = |_| differences.iter().map(|&difference| if rng.random() { difference } else { -difference }).sum();
        (0..SIGN_DRAWS).map(draw).chain([observed]).collect()
    };
    totals.iter().filter(|total| total.abs() >= observed.abs() - TIE).count() as f64 / totals.len() as f64
}

/// Wilson's 95% interval for the chance behind `hits` of `tries`, which are independent.
pub fn wilson_interval(hits: usize, tries: usize) -> [f64; 2] {
    let (hits, tries) = (hits as f64, tries as f64);
    let reach = Z * (hits * (tries - hits) / tries.max(1.0) + Z * Z / 4.0).sqrt();
    [-reach, reach].map(|reach| ((hits + Z * Z / 2.0 + reach) / (tries + Z * Z)).clamp(0.0, 1.0))
}
