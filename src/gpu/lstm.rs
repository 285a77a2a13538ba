//! An LSTM's recurrence: for each frame, one matrix product and one kernel for all four gates.

use burn::cubecl;
use burn::cubecl::prelude::*;
use burn::tensor::{DType, Tensor};
use burn_cubecl::tensor::CubeTensor;

use super::launch::{allocate, allocate_like, bind, count_cubes, get_cube_dim, into_contiguous, into_tensor};
use super::matmul::{compute_tanh, multiply_matrices};
use crate::kernel::Activation;

/// What the backward pass needs of the forward pass.
pub struct Recurrence {
    /// `[frames, sequences, 4 * width]`: the input, forget, candidate and output gates, after their activations.
    gates: CubeTensor,
    /// `[frames, sequences, width]`
    cells: CubeTensor,
    /// `[frames, sequences, width]`
    states: Tensor<3>,
    /// `[1, width, 4 * width]`
    weights: Tensor<3>,
}

impl Recurrence {
    /// Returns the states, `[frames, sequences, width]`. `input_sums` is the inputs' contribution to the gates,
    /// `[frames, sequences, 4 * width]`, and `weights` multiplies the previous state.
    pub fn forward(input_sums: Tensor<3>, weights: Tensor<2>) -> (Tensor<3>, Self) {
        let [frame_count, sequence_count, _] = input_sums.dims();
        let [width, _] = weights.dims();
        let weights = weights.unsqueeze::<3>();
        let input_sums = into_contiguous(input_sums);
        let gates = allocate_like(&input_sums);
        let cells = allocate(&input_sums, [frame_count, sequence_count, width], DType::F32);
        let states = allocate_like(&cells);
        let frame_length = sequence_count * width;
        for frame in 0..frame_count {
            let state_sums = frame.checked_sub(1).map(|previous| {
                let state = into_tensor::<3>(states.clone()).narrow(0, previous, 1);
                into_contiguous(multiply_matrices(state, weights.clone(), None, Activation::None))
            });
            forward_kernel::launch(
                &gates.client,
                count_cubes(&gates, frame_length),
                get_cube_dim(),
                bind(&input_sums),
                bind(state_sums.as_ref().unwrap_or(&input_sums)),
                bind(&gates),
                bind(&cells),
                bind(&states),
                frame,
                frame_length,
                width,
            );
        }
        let states = into_tensor::<3>(states);
        (states.clone(), Self { gates, cells, states, weights })
    }

    /// Returns the gradients of `input_sums` and of `weights`.
    pub fn backward(self, state_gradients: Tensor<3>) -> (Tensor<3>, Tensor<2>) {
        let [frame_count, sequence_count, width] = self.states.dims();
        let state_gradients = into_contiguous(state_gradients);
        let gate_gradients = allocate_like(&self.gates);
        let frame_length = sequence_count * width;
        let cell_gradients = allocate(&self.gates, [frame_length], DType::F32);
        for frame in (0..frame_count).rev() {
            let recurrent_gradients = (frame + 1 < frame_count).then(|| {
                let next = into_tensor::<3>(gate_gradients.clone()).narrow(0, frame + 1, 1);
                into_contiguous(multiply_matrices(next, self.weights.clone().swap_dims(1, 2), None, Activation::None))
            });
            backward_kernel::launch(
                &self.gates.client,
                count_cubes(&self.gates, frame_length),
                get_cube_dim(),
                bind(&self.gates),
                bind(&self.cells),
                bind(&state_gradients),
                bind(recurrent_gradients.as_ref().unwrap_or(&state_gradients)),
                bind(&cell_gradients),
                bind(&gate_gradients),
                frame,
                width,
            );
        }
        let gate_gradients = into_tensor::<3>(gate_gradients);
        let weight_gradient = if frame_count == 1 {
            self.weights.zeros_like()
        } else {
            let row_count = (frame_count - 1) * sequence_count;
            let earlier = self.states.narrow(0, 0, frame_count - 1).reshape([1, row_count, width]);
            let later = gate_gradients.clone().narrow(0, 1, frame_count - 1).reshape([1, row_count, 4 * width]);
            multiply_matrices(earlier.swap_dims(1, 2), later, None, Activation::None)
        };
        (gate_gradients, weight_gradient.reshape([width, 4 * width]))
    }
}

#[cube]
fn compute_sigmoid(value: f32) -> f32 {
    0.5f32 * compute_tanh(0.5f32 * value) + 0.5f32
}

#[cube(launch)]
fn forward_kernel(
    input_sums: &[f32],
    state_sums: &[f32],
    gates: &mut [f32],
    cells: &mut [f32],
    states: &mut [f32],
    frame: usize,
    frame_length: usize,
    width: usize,
) {
    if ABSOLUTE_POS < frame_length {
        let index = frame * frame_length + ABSOLUTE_POS;
        let gate_offset = ABSOLUTE_POS / width * 4 * width + ABSOLUTE_POS % width;
        let mut values = Array::<f32>::new(4usize);
        #[unroll]
        for gate in 0..4usize {
            let gate_index = 4 * frame * frame_length + gate_offset + gate * width;
            let mut sum = input_sums[gate_index];
            if frame > 0 {
                sum += state_sums[gate_offset + gate * width];
            }
            values[gate] = if comptime!(gate == 2) { compute_tanh(sum) } else { compute_sigmoid(sum) };
            gates[gate_index] = values[gate];
        }
        let mut cell = values[0usize] * values[2usize];
        if frame > 0 {
            cell += values[1usize] * cells[index - frame_length];
        }
        cells[index] = cell;
        states[index] = values[3usize] * compute_tanh(cell);
    }
}

/// `cell_gradients` carries the cells' gradients from each frame to the one before.
#[cube(launch)]
fn backward_kernel(
    gates: &[f32],
    cells: &[f32],
    state_gradients: &[f32],
    recurrent_gradients: &[f32],
    cell_gradients: &mut [f32],
    gate_gradients: &mut [f32],
    frame: usize,
    width: usize,
) {
    let frame_length = cell_gradients.len();
    if ABSOLUTE_POS < frame_length {
        let index = frame * frame_length + ABSOLUTE_POS;
        let gate_index = index / width * 4 * width + index % width;
        let input = gates[gate_index];
        let forget = gates[gate_index + width];
        let candidate = gates[gate_index + 2 * width];
        let output = gates[gate_index + 3 * width];

        let mut state_gradient = state_gradients[index];
        let mut cell_gradient = 0.0f32;
        if index + frame_length < cells.len() {
            state_gradient += recurrent_gradients[ABSOLUTE_POS];
            cell_gradient = cell_gradients[ABSOLUTE_POS];
        }
        let mut previous_cell = 0.0f32;
        if frame > 0 {
            previous_cell = cells[index - frame_length];
        }
        let cell_tanh = compute_tanh(cells[index]);
        cell_gradient += state_gradient * output * (1.0f32 - cell_tanh * cell_tanh);

        gate_gradients[gate_index] = cell_gradient * candidate * input * (1.0f32 - input);
        gate_gradients[gate_index + width] = cell_gradient * previous_cell * forget * (1.0f32 - forget);
        gate_gradients[gate_index + 2 * width] = cell_gradient * input * (1.0f32 - candidate * candidate);
        gate_gradients[gate_index + 3 * width] = state_gradient * cell_tanh * output * (1.0f32 - output);
        cell_gradients[ABSOLUTE_POS] = cell_gradient * forget;
    }
}
