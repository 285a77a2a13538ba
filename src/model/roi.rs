//! Position-sensitive RoI align (Dai et al., 2016; He et al., 2017), on a map that is resized first.
//!
//! Both steps are linear in the map, and treat its axes apart. So each bin of each box is one set
//! of weights over the map's own cells, the whole is one matrix product, and the gradient is that
//! product's. The resized map is never made.

use burn::tensor::{Tensor, TensorData};

use super::ops::multiply_batches;

/// Along each axis of a box.
const BINS: usize = 4;

/// A box as `x1 y1 x2 y2`.
pub type Corners = [f32; 4];

/// Pools `boxes`, of which each image has as many, from `map`, `[images, channels, height, width]`.
/// They are in the cells of a `grid` of `[rows, columns]`, to which the map is resized bilinearly.
///
/// Gives `[images, boxes, channels]`: channel `16 c + 4 r + s` is averaged over the bin in row r
/// and column s. A box with no area reads the map along its line.
pub fn roi_align(map: Tensor<4>, boxes: &[Corners], grid: [usize; 2]) -> Tensor<3> {
    let [images, channels, height, width] = map.dims();
    let (each, cells, bins) = (boxes.len() / images, height * width, BINS * BINS);
    let (down, across) = (resize_weights(height, grid[0]), resize_weights(width, grid[1]));
    let mut weights = vec![0.0; images * bins * each * cells];
    for (index, &[x1, y1, x2, y2]) in boxes.iter().enumerate() {
        let (rows, columns) = (bin_weights(y1, y2, &down), bin_weights(x1, x2, &across));
        for bin in 0..bins {
            let start = ((index / each * bins + bin) * each + index % each) * cells;
            for (line, row) in weights[start..start + cells].chunks_mut(width).zip(&rows[bin / BINS]) {
                line.iter_mut().zip(&columns[bin % BINS]).for_each(|(weight, column)| *weight = row * column);
            }
        }
    }
    let weights = Tensor::<3>::from_data(TensorData::new(weights, [images * bins, each, cells]), &map.device());
    let map = map.reshape([images, channels / bins, bins, cells]).permute([0, 2, 3, 1]);
    let pooled = multiply_batches(weights, map.reshape([images * bins, cells, channels / bins]));
    pooled.reshape([images, bins, each, channels / bins]).permute([0, 2, 3, 1]).reshape([images, each, channels])
}

/// For each of `to` places along an axis, its weights over the `from` places before a bilinear
/// resize with the corners aligned.
pub fn resize_weights(from: usize, to: usize) -> Vec<Vec<f32>> {
    let stride = (from - 1) as f32 / (to - 1).max(1) as f32;
    let row = |place: usize| {
        let mut weights = vec![0.0; from];
        neighbours(place as f32 * stride, from).into_iter().for_each(|(cell, share)| weights[cell] += share);
        weights
    };
    (0..to).map(row).collect()
}

/// The cells on either side of a position, with their shares of it.
fn neighbours(position: f32, cells: usize) -> [(usize, f32); 2] {
    let position = position.clamp(0.0, (cells - 1) as f32);
    let below = position as usize;
    [(below, 1.0 - position.fract()), ((below + 1).min(cells - 1), position.fract())]
}

/// Along one axis, each bin's weights over the map's cells.
fn bin_weights(start: f32, end: f32, resized: &[Vec<f32>]) -> [Vec<f32>; BINS] {
    let length = (end - start) / BINS as f32;
    let samples = length.ceil().max(1.0);
    std::array::from_fn(|bin| {
        let mut weights = vec![0.0; resized[0].len()];
        let positions =
            (0..samples as usize).map(|sample| start - 0.5 + (bin as f32 + (sample as f32 + 0.5) / samples) * length);
        // A sample outside the grid is 0, and still counts in the mean.
        let inside = positions.filter(|position| (-1.0..=resized.len() as f32).contains(position));
        for (cell, share) in inside.flat_map(|position| neighbours(position, resized.len())) {
            weights.iter_mut().zip(&resized[cell]).for_each(|(weight, part)| *weight += part * share / samples);
        }
        weights
    })
}
