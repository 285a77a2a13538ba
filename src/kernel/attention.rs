//! Attention among the few players of many scenes. Its matrices are too small for vector
//! instructions, so each lane holds another scene instead.

use super::Matrix;
use super::lanes::*;
use super::matmul::pack;

/// The sizes of an attention layer.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// In the batch.
    pub scenes: usize,
    /// Players in a scene.
    pub slots: usize,
    /// A divisor of `width`.
    pub heads: usize,
    /// Features per player.
    pub width: usize,
}

/// What the gradients need to know of the forward pass.
#[derive(Debug)]
pub struct Attended {
    sizes: Sizes,
    /// Queries, keys and values.
    inputs: [Vec<Stored>; 3],
    weights: Vec<Stored>,
}

impl Sizes {
    fn across_lanes(self, values: &[f32]) -> Vec<Stored> {
        let length = values.len() / self.scenes;
        let mut lanes = vec![[0.0; LANES]; self.scenes.div_ceil(LANES) * length];
        pack(Matrix::new(values, length).transposed(), &mut lanes);
        lanes
    }

    fn by_scene(self, lanes: &[Stored]) -> Vec<f32> {
        let (length, mut values) = (self.slots * self.width, Vec::with_capacity(lanes.len() * LANES));
        for scene in 0..self.scenes {
            values.extend(lanes[scene / LANES * length..][..length].iter().map(|lanes| lanes[scene % LANES]));
        }
        values
    }

    /// For each row of attention weights: its player's place among the features, and the first player's.
    fn rows(self) -> impl Iterator<Item = (usize, usize)> {
        let Self { scenes, slots, heads, width } = self;
        (0..scenes.div_ceil(LANES) * heads).flat_map(move |head| {
            let first = head / heads * slots * width + head % heads * (width / heads);
            (0..slots).map(move |slot| (first + slot * width, first))
        })
    }

    fn scale(self) -> f32 {
        1.0 / ((self.width / self.heads) as f32).sqrt()
    }

    /// Each player's features, as far as one head has them, times each other player's.
    fn compare(self, own: &[Stored], others: &[Stored]) -> Vec<Stored> {
        let (depth, mut products) =
            (self.width / self.heads, Vec::with_capacity(own.len() / self.width * self.heads * self.slots));
        vectorised!(simd => for (place, first) in self.rows() {
            let own = &own[place..place + depth];
            for other in others[first..].chunks(self.width).take(self.slots) {
                let mut sum = splat(simd, 0.0);
                for (own, other) in own.iter().zip(other) {
                    sum = fetch(simd, own).mul_add(fetch(simd, other), sum);
                }
                products.push(sum.to_array());
            }
        });
        products
    }

    /// For each player, the sum of everyone's features under the player's row of `weights`; or column, if `transposed`.
    fn mix(self, weights: &[Stored], transposed: bool, features: &[Stored]) -> Vec<f32> {
        /// Sums that are worked on together, so that none waits for the last.
        const TOGETHER: usize = 4;
        let (Self { slots, width, heads, .. }, mut sums) = (self, vec![[0.0; LANES]; features.len()]);
        vectorised!(simd => for (row, (place, first)) in self.rows().enumerate() {
            let (start, step) = if transposed { ((row - row % slots) * slots + row % slots, slots) } else { (row * slots, 1) };
            for (part, sums) in sums[place..place + width / heads].chunks_mut(TOGETHER).enumerate() {
                let mut totals = [splat(simd, 0.0); TOGETHER];
                for other in 0..slots {
                    let weight = fetch(simd, &weights[start + other * step]);
                    let features = &features[first + other * width + part * TOGETHER..][..sums.len()];
                    for (at, total) in totals.iter_mut().enumerate() {
                        *total = weight.mul_add(fetch(simd, &features[at.min(sums.len() - 1)]), *total);
                    }
                }
                for (sum, total) in sums.iter_mut().zip(totals) {
                    total.store_array(sum);
                }
            }
        });
        self.by_scene(&sums)
    }
}

impl Attended {
    /// The queries, keys and values are `[scenes, slots, width]`, as is the output, and `bias` is `[scenes, heads, slots, slots]`.
    pub fn new(sizes: Sizes, inputs: [&[f32]; 3], bias: &[f32]) -> (Vec<f32>, Self) {
        let (inputs, bias, scale) =
            (inputs.map(|input| sizes.across_lanes(input)), sizes.across_lanes(bias), sizes.scale());
        let mut weights = sizes.compare(&inputs[0], &inputs[1]);
        vectorised!(simd => for (row, bias) in weights.chunks_mut(sizes.slots).zip(bias.chunks(sizes.slots)) {
            let (mut greatest, mut total) = (splat(simd, f32::MIN), splat(simd, 0.0));
            for (score, bias) in row.iter_mut().zip(bias) {
                let biased = fetch(simd, score).mul_add(scale, fetch(simd, bias));
                greatest = greatest.max(biased);
                biased.store_array(score);
            }
            for score in row.iter_mut() {
                // Anything fainter counts for nothing, and its products would be too small for a CPU to work with quickly.
                let lead = fetch(simd, score) - greatest;
                let weight = lead.simd_lt(-30.0).select(splat(simd, 0.0), exp(simd, lead));
                total += weight;
                weight.store_array(score);
            }
            let share = splat(simd, 1.0) / total;
            for weight in row {
                (fetch(simd, weight) * share).store_array(weight);
            }
        });
        (sizes.mix(&weights, false, &inputs[2]), Self { sizes, inputs, weights })
    }

    /// The gradients of the queries, keys and values.
    pub fn backward(&self, gradients: &[f32]) -> [Vec<f32>; 3] {
        let Self { sizes, inputs: [queries, keys, values], weights } = self;
        let (gradients, scale) = (sizes.across_lanes(gradients), sizes.scale());
        let mut of_scores = sizes.compare(&gradients, values);
        vectorised!(simd => for (row, weights) in of_scores.chunks_mut(sizes.slots).zip(weights.chunks(sizes.slots)) {
            let mut mean = splat(simd, 0.0);
            for (gradient, weight) in row.iter().zip(weights) {
                mean = fetch(simd, gradient).mul_add(fetch(simd, weight), mean);
            }
            for (gradient, weight) in row.iter_mut().zip(weights) {
                ((fetch(simd, gradient) - mean) * fetch(simd, weight) * scale).store_array(gradient);
            }
        });
        [sizes.mix(&of_scores, false, keys), sizes.mix(&of_scores, true, queries), sizes.mix(weights, true, &gradients)]
    }
}
