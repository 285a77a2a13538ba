//! What is done to each row of a layer's output, and the gradients of that.

use super::lanes::*;

/// Replaces each value with its hyperbolic tangent.
pub fn tanh_in_place(values: &mut [f32]) {
    vectorised!(simd => for values in values.chunks_mut(LANES) {
        store(tanh(simd, load(simd, values)), values);
    });
}

/// Multiplies each gradient by the `slope` that belongs to its output.
pub fn through_slope(gradients: &mut [f32], outputs: &[f32], slope: impl Fn(f32) -> f32) {
    vectorised!(_ => gradients.iter_mut().zip(outputs).for_each(|(gradient, &output)| *gradient *= slope(output)));
}

/// The sum of all rows.
pub fn sum(rows: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    vectorised!(simd => for block in rows.chunks(8 * width) {
        for (at, sums) in (0..).step_by(LANES).zip(sums.chunks_mut(LANES)) {
            let mut sum = load(simd, sums);
            for row in block.chunks_exact(width) {
                sum += load(simd, &row[at..]);
            }
            store(sum, sums);
        }
    });
    sums
}

/// What a layer norm's gradients need to know of its forward pass.
#[derive(Debug)]
pub struct Normed {
    /// The rows with mean 0 and variance 1.
    standard: Vec<f32>,
    /// By row, one over its deviation.
    scales: Vec<f32>,
}

impl Normed {
    /// Gives the layer's output as well.
    pub fn new(rows: &[f32], gamma: &[f32], beta: &[f32], epsilon: f32) -> (Vec<f32>, Self) {
        let (width, per_value) = (gamma.len(), 1.0 / gamma.len() as f32);
        let (mut output, mut standard, mut scales) = (vec![0.0; rows.len()], rows.to_vec(), Vec::new());
        vectorised!(simd => {
            // Separate loops let the processor work on several rows at once.
            for row in standard.chunks_exact_mut(width) {
                let mut sum = splat(simd, 0.0);
                for values in row.chunks(LANES) {
                    sum += load(simd, values);
                }
                let mean = sum.reduce_sum() * per_value;
                for values in row.chunks_mut(LANES) {
                    store(load(simd, values) - mean, values);
                }
            }
            for row in standard.chunks_exact(width) {
                scales.push(1.0 / (dot(simd, row, row) * per_value + epsilon).sqrt());
            }
            for ((row, output), &scale) in standard.chunks_exact_mut(width).zip(output.chunks_exact_mut(width)).zip(&scales) {
                for at in (0..width).step_by(LANES) {
                    let values = load(simd, &row[at..]) * scale;
                    store(values, &mut row[at..]);
                    store(values.mul_add(load(simd, &gamma[at..]), load(simd, &beta[at..])), &mut output[at..]);
                }
            }
        });
        (output, Self { standard, scales })
    }

    /// From the output's gradients, those of the rows, of `gamma` and of `beta`.
    pub fn backward(&self, gradients: &[f32], gamma: &[f32]) -> [Vec<f32>; 3] {
        let (width, per_value) = (gamma.len(), 1.0 / gamma.len() as f32);
        let (mut of_rows, mut of_gamma, of_beta) = (gradients.to_vec(), vec![0.0; width], sum(gradients, width));
        let rows = of_rows.chunks_exact_mut(width).zip(self.standard.chunks_exact(width)).zip(&self.scales);
        vectorised!(simd => for ((gradients, row), &scale) in rows {
            let [mut mean, mut along] = [splat(simd, 0.0); 2];
            for at in (0..width).step_by(LANES) {
                let (gradient, gamma) = (load(simd, &gradients[at..]), load(simd, &gamma[at..]));
                let weighted = gradient * load(simd, &row[at..]);
                store(load(simd, &of_gamma[at..]) + weighted, &mut of_gamma[at..]);
                (mean, along) = (gradient.mul_add(gamma, mean), weighted.mul_add(gamma, along));
            }
            let (mean, along) = (mean.reduce_sum() * per_value, along.reduce_sum() * per_value);
            for at in (0..width).step_by(LANES) {
                let gradient = load(simd, &gradients[at..]).mul_sub(load(simd, &gamma[at..]), mean);
                store(load(simd, &row[at..]).mul_add(-along, gradient) * scale, &mut gradients[at..]);
            }
        });
        [of_rows, of_gamma, of_beta]
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sum = splat(simd, 0.0);
    for (a, b) in a.chunks(LANES).zip(b.chunks(LANES)) {
        sum = load(simd, a).mul_add(load(simd, b), sum);
    }
    sum.reduce_sum()
}
