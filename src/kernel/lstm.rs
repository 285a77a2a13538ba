//! An LSTM's steps through time. All its matrices have their rows by frame, and then by sequence.

use super::lanes::*;
use super::{Finish, Matrix};

const ADD: Finish = Finish { adds: true, bias: None, rectifies: false };

/// What the gradients need to know of the forward pass.
#[derive(Debug)]
pub struct Recurrence {
    /// Input, forget, candidate and output, after their activations.
    gates: Vec<f32>,
    /// With a frame of zeros before the first.
    cells: Vec<f32>,
    sequences: usize,
    width: usize,
}

impl Recurrence {
    /// `gates` has what the inputs give them, and `weights` is `[width, 4 * width]`. Gives the states as well.
    pub fn new(mut gates: Vec<f32>, weights: Matrix, sequences: usize) -> (Vec<f32>, Self) {
        let (width, weights) = (weights.size[0], weights.packed());
        let frame = sequences * width;
        let (mut states, mut cells) = (vec![0.0; gates.len() / 4], vec![0.0; gates.len() / 4 + frame]);
        for (start, gates) in (0..).step_by(frame).zip(gates.chunks_mut(4 * frame)) {
            if start > 0 {
                Matrix::new(&states[start - frame..start], width).times_packed(&weights, gates, ADD);
            }
            vectorised!(simd => for (row, gates) in (start..).step_by(width).zip(gates.chunks_mut(4 * width)) {
                for at in (0..width).step_by(LANES) {
                    let [input, forget, candidate, output] = load_gates(simd, gates, at);
                    let [input, forget, output] = [sigmoid(simd, input), sigmoid(simd, forget), sigmoid(simd, output)];
                    let (candidate, place) = (tanh(simd, candidate), row + at..row + width);
                    let cell = forget.mul_add(load(simd, &cells[place.clone()]), input * candidate);
                    store_gates([input, forget, candidate, output], gates, at);
                    store(cell, &mut cells[frame..][place.clone()]);
                    store(output * tanh(simd, cell), &mut states[place]);
                }
            });
        }
        (states, Self { gates, cells, sequences, width })
    }

    /// From the gradients of the `states`, those of the gates' inputs and those of the weights.
    pub fn backward(self, of_states: &mut [f32], states: &[f32], weights: Matrix) -> [Vec<f32>; 2] {
        let Self { mut gates, cells, sequences, width } = self;
        let (frame, weights) = (sequences * width, weights.transposed().packed());
        let mut of_cells = vec![0.0; frame];
        for (number, gates) in gates.chunks_mut(4 * frame).enumerate().rev() {
            let start = number * frame;
            vectorised!(simd => for (row, gates) in (0..).step_by(width).zip(gates.chunks_mut(4 * width)) {
                for at in (0..width).step_by(LANES) {
                    let ([input, forget, candidate, output], place) = (load_gates(simd, gates, at), row + at..row + width);
                    let before = load(simd, &cells[start..][place.clone()]);
                    let squashed = tanh(simd, load(simd, &cells[start + frame..][place.clone()]));
                    let (of_state, one) = (load(simd, &of_states[start..][place.clone()]), splat(simd, 1.0));
                    let of_cell = load(simd, &of_cells[place.clone()]) + of_state * output * (one - squashed * squashed);
                    let of_gates = [
                        of_cell * candidate * input * (one - input),
                        of_cell * before * forget * (one - forget),
                        of_cell * input * (one - candidate * candidate),
                        of_state * squashed * output * (one - output),
                    ];
                    store_gates(of_gates, gates, at);
                    store(of_cell * forget, &mut of_cells[place]);
                }
            });
            if start > 0 {
                Matrix::new(gates, 4 * width).times_packed(&weights, &mut of_states[start - frame..start], ADD);
            }
        }
        let earlier = Matrix::new(&states[..states.len() - frame], width).transposed();
        let of_weights = earlier.times(Matrix::new(&gates[4 * frame..], 4 * width), Finish::default());
        [gates, of_weights]
    }
}

#[inline(always)]
fn load_gates<S: Simd>(simd: S, gates: &[f32], at: usize) -> [Lanes<S>; 4] {
    let mut loaded = [splat(simd, 0.0); 4];
    for (loaded, gate) in loaded.iter_mut().zip(gates.chunks(gates.len() / 4)) {
        *loaded = load(simd, &gate[at..]);
    }
    loaded
}

#[inline(always)]
fn store_gates<S: Simd>(values: [Lanes<S>; 4], gates: &mut [f32], at: usize) {
    for (values, gate) in values.into_iter().zip(gates.chunks_mut(gates.len() / 4)) {
        store(values, &mut gate[at..]);
    }
}
