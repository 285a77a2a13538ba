//! Dropout, with the mask that the CPU's kernel computes.

use burn::cubecl;
use burn::cubecl::prelude::*;
use burn::tensor::Tensor;

use super::launch::{allocate_like, bind, count_cubes, get_cube_dim, into_contiguous, into_tensor};
use crate::kernel::dropout::{DropoutMask, HASH_MULTIPLIERS};

const FIRST_MULTIPLIER: u32 = HASH_MULTIPLIERS[0];
const SECOND_MULTIPLIER: u32 = HASH_MULTIPLIERS[1];

pub fn apply_dropout<const D: usize>(values: Tensor<D>, mask: DropoutMask) -> Tensor<D> {
    let values = into_contiguous(values);
    let output = allocate_like(&values);
    dropout_kernel::launch(
        &values.client,
        count_cubes(&values, values.meta.num_elements()),
        get_cube_dim(),
        bind(&values),
        bind(&output),
        mask.keys[0],
        mask.keys[1],
        mask.threshold,
        mask.scale,
    );
    into_tensor(output)
}

#[cube(launch)]
fn dropout_kernel(values: &[f32], output: &mut [f32], first_key: u32, second_key: u32, threshold: u32, scale: f32) {
    if ABSOLUTE_POS < values.len() {
        let mut hash = ABSOLUTE_POS as u32 ^ first_key;
        hash = ((hash ^ (hash >> 16)) * FIRST_MULTIPLIER) ^ second_key;
        hash = (hash ^ (hash >> 16)) * SECOND_MULTIPLIER;
        output[ABSOLUTE_POS] = values[ABSOLUTE_POS] * select(hash < threshold, 0.0f32, scale);
    }
}
