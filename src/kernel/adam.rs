//! A step of AdamW (Loshchilov and Hutter, 2019) in one pass over the weights.

use rayon::prelude::*;

use super::lanes::*;

/// Weights that one thread takes at a time.
const SHARE: usize = 1 << 15;

/// The numbers that are the same for every weight in one step.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The learning rate.
    pub rate: f32,
    /// The weight decay.
    pub decay: f32,
    /// How much of each moment is kept.
    pub betas: [f32; 2],
    /// Is added to the second moment's root.
    pub epsilon: f32,
    /// From 1.
    pub number: usize,
}

impl Step {
    /// The factors that remove the bias towards 0 from each moment.
    pub fn compute_bias_corrections(self) -> [f32; 2] {
        self.betas.map(|beta| 1.0 / (1.0 - beta.powi(self.number as i32)))
    }

    /// Updates the weights and both moments.
    pub fn take(self, weights: &mut [f32], gradients: &[f32], [means, squares]: [&mut [f32]; 2]) {
        let moments = means.par_chunks_mut(SHARE).zip(squares.par_chunks_mut(SHARE));
        let shares = weights.par_chunks_mut(SHARE).zip(gradients.par_chunks(SHARE)).zip(moments);
        shares.for_each(
            |((weights, gradients), moments)| vectorised!(simd => self.update(simd, weights, gradients, moments)),
        );
    }

    #[inline(always)]
    fn update<S: Simd>(
        self,
        simd: S,
        weights: &mut [f32],
        gradients: &[f32],
        (means, squares): (&mut [f32], &mut [f32]),
    ) {
        let Self { rate, decay, betas, epsilon, .. } = self;
        let [mean_scale, square_scale] = self.compute_bias_corrections();
        for at in (0..weights.len()).step_by(LANES) {
            let gradient = load(simd, &gradients[at..]);
            let mean = or_zero(simd, load(simd, &means[at..]).mul_add(betas[0], gradient * (1.0 - betas[0])));
            let square =
                or_zero(simd, load(simd, &squares[at..]).mul_add(betas[1], gradient * gradient * (1.0 - betas[1])));
            let change = mean * (rate * mean_scale) / ((square * square_scale).sqrt() + epsilon);
            store(load(simd, &weights[at..]).mul_sub(1.0 - rate * decay, change), &mut weights[at..]);
            store(mean, &mut means[at..]);
            store(square, &mut squares[at..]);
        }
    }
}

/// The moments of a weight that gets no gradient fade towards numbers on which a CPU is very slow.
#[inline(always)]
fn or_zero<S: Simd>(simd: S, moments: Lanes<S>) -> Lanes<S> {
    moments.abs().simd_lt(1e-30).select(splat(simd, 0.0), moments)
}
