//! Square convolutions that are padded by half their kernel, and the gradient of their weights.

use rayon::prelude::*;

use super::maps::{Maps, Storage, locate_pixel};
use super::matmul::{BLOCK, Packed};
use super::sparse::SparsePanels;
use super::winograd::Winograd;
use super::{Finish, Matrix};

/// Below this many pixels, transforming the weights costs more than Winograd's algorithm saves.
const MIN_WINOGRAD_PIXELS: usize = 1500;
/// The pixels that a sparse product takes at once. Their entries and sums stay in the second-level cache.
const SPARSE_BLOCK: usize = 98;
/// The pixels whose patches a weight gradient holds at once.
const GRADIENT_BLOCK: usize = 256;
/// A weight gradient is summed in up to this many parts at once, of at least this many blocks each.
const GRADIENT_PARTS: usize = 8;

/// A convolution, with its weights packed for the matrix product.
#[derive(Clone, Debug)]
pub struct Filter {
    weights: Weights,
    bias: Vec<f32>,
    window: Window,
}

#[derive(Clone, Debug)]
enum Weights {
    Plain(Packed),
    Winograd(Winograd),
    Sparse(SparsePanels),
}

#[derive(Clone, Copy, Debug)]
struct Window {
    size: usize,
    stride: usize,
}

impl Filter {
    /// `weights` is `[outputs, inputs, kernel_size, kernel_size]`. The filter will convolve `pixel_count` pixels in all.
    pub fn new(weights: &[f32], bias: Vec<f32>, kernel_size: usize, stride: usize, pixel_count: usize) -> Self {
        let taps = kernel_size * kernel_size;
        let outputs = bias.len();
        let inputs = weights.len() / (taps * outputs);
        let reordered =
            permute(weights, [taps, inputs, outputs], |[tap, input, output]| (output * inputs + input) * taps + tap);
        // Every convolution of a backbone but the first, which has few outputs, follows a ReLU.
        Self::pack_weights(&reordered, bias, Window { size: kernel_size, stride }, pixel_count, true)
    }

    /// The filter that maps the output gradient of a convolution of stride 1, with `weights` of `shape`, to its input gradient.
    pub fn transpose(weights: &[f32], [outputs, inputs, size, _]: [usize; 4], pixel_count: usize) -> Self {
        let taps = size * size;
        let reordered = permute(weights, [taps, outputs, inputs], |[tap, output, input]| {
            (output * inputs + input + 1) * taps - 1 - tap
        });
        Self::pack_weights(&reordered, vec![0.0; inputs], Window { size, stride: 1 }, pixel_count, false)
    }

    /// `weights` is `[size, size, inputs, outputs]`.
    fn pack_weights(
        weights: &[f32],
        bias: Vec<f32>,
        window: Window,
        pixel_count: usize,
        is_input_sparse: bool,
    ) -> Self {
        let outputs = bias.len();
        let inputs = weights.len() / (window.size * window.size * outputs);
        let weights =
            if pixel_count >= MIN_WINOGRAD_PIXELS && Winograd::suits(window.size, window.stride, [inputs, outputs]) {
                Weights::Winograd(Winograd::new(weights, outputs))
            } else if is_input_sparse && SparsePanels::supports_column_count(outputs) {
                Weights::Sparse(SparsePanels::new(weights, outputs))
            } else {
                Weights::Plain(Matrix::new(weights, outputs).packed())
            };
        Self { weights, bias, window }
    }

    /// Convolves `maps`, adds the `shortcut`, and applies a ReLU if `has_relu`.
    pub fn convolve(&self, maps: &Maps, shortcut: Option<Maps>, has_relu: bool) -> Maps {
        let finish = Finish { adds: shortcut.is_some(), bias: Some(&self.bias), rectifies: has_relu };
        let mut output = shortcut.unwrap_or_else(|| Maps::zeros(self.get_output_size(maps.size)));
        self.write_output(maps, &mut output.values, finish);
        output
    }

    /// The same, with a task for each image.
    pub fn convolve_in_parallel<V: Storage>(&self, maps: &Maps<V>, shortcut: Option<Maps<V>>, has_relu: bool) -> Maps {
        let finish = Finish { adds: shortcut.is_some(), bias: Some(&self.bias), rectifies: has_relu };
        let size = self.get_output_size(maps.size);
        let mut output =
            shortcut.map_or_else(|| Maps::zeros(size), |shortcut| Maps { values: shortcut.values.to_vec(), size });
        let image_length = output.get_image_length();
        let images = output.values.par_chunks_mut(image_length).enumerate();
        images.for_each(|(image, output)| self.write_output(&maps.get_image(image), output, finish));
        output
    }

    fn get_output_size(&self, [images, rows, columns, _]: [usize; 4]) -> [usize; 4] {
        [images, rows.div_ceil(self.window.stride), columns.div_ceil(self.window.stride), self.bias.len()]
    }

    fn write_output(&self, maps: &Maps<impl Storage>, output: &mut [f32], finish: Finish) {
        let size = self.get_output_size(maps.size);
        let mut buffer = Vec::new();
        let mut multiply_blocks = |block_length: usize, output: &mut [f32], multiply: &dyn Fn(&[f32], &mut [f32])| {
            for (first, output) in (0..).step_by(block_length).zip(output.chunks_mut(block_length * size[3])) {
                multiply(
                    self.window.gather_patches(maps, first..first + output.len() / size[3], size, &mut buffer),
                    output,
                );
            }
        };
        let patch_length = self.window.size * self.window.size * maps.size[3];
        match &self.weights {
            Weights::Plain(weights) => multiply_blocks(BLOCK, output, &|patches, output| {
                Matrix::new(patches, patch_length).times_packed(weights, output, finish);
            }),
            Weights::Sparse(weights) => {
                multiply_blocks(SPARSE_BLOCK, output, &|patches, output| weights.multiply(patches, output, finish))
            }
            Weights::Winograd(weights) => weights.apply(maps, &mut Maps { values: output, size }, finish),
        }
    }
}

/// The gradient of a convolution's weights, `[outputs, inputs, kernel_size, kernel_size]`.
pub fn compute_weight_gradient<V: Storage>(
    input: &Maps<V>,
    gradient: &Maps<V>,
    kernel_size: usize,
    stride: usize,
) -> Vec<f32> {
    let window = Window { size: kernel_size, stride };
    let taps = kernel_size * kernel_size;
    let inputs = input.size[3];
    let outputs = gradient.size[3];
    let pixel_count = gradient.values.len() / outputs;
    let part_length = pixel_count.div_ceil(GRADIENT_PARTS).max(GRADIENT_PARTS * GRADIENT_BLOCK);
    let sum_part = |(part, part_gradient): (usize, &[f32])| {
        let mut sums = vec![0.0; outputs * taps * inputs];
        let mut buffer = Vec::new();
        for (block, block_gradient) in part_gradient.chunks(GRADIENT_BLOCK * outputs).enumerate() {
            let start = part * part_length + block * GRADIENT_BLOCK;
            let patches =
                window.gather_patches(input, start..start + block_gradient.len() / outputs, gradient.size, &mut buffer);
            let finish = Finish { adds: block > 0, ..Finish::default() };
            Matrix::new(patches, taps * inputs).transposed().times_packed(
                &Matrix::new(block_gradient, outputs).packed(),
                &mut sums,
                finish,
            );
        }
        sums
    };
    let mut parts: Vec<_> = gradient.values.par_chunks(part_length * outputs).enumerate().map(sum_part).collect();
    let mut sums = parts.pop().unwrap_or_default();
    for part in parts {
        sums.iter_mut().zip(part).for_each(|(sum, value)| *sum += value);
    }
    permute(&sums, [outputs, inputs, taps], |[output, input, tap]| (tap * inputs + input) * outputs + output)
}

/// An array of `shape` whose elements come from the indices of `values` that `get_index` returns.
fn permute(values: &[f32], shape: [usize; 3], get_index: impl Fn([usize; 3]) -> usize + Sync) -> Vec<f32> {
    /// The side of the square of the two outer axes that is copied together, so that its source stays in the cache.
    const SIDE: usize = 16;
    let [_, rows, columns] = shape;
    let mut permuted = vec![0.0; values.len()];
    permuted.par_chunks_mut(SIDE * rows * columns).enumerate().for_each(|(group, planes)| {
        for first_row in (0..rows).step_by(SIDE) {
            for (plane_index, plane) in (group * SIDE..).zip(planes.chunks_mut(rows * columns)) {
                for (row, line) in
                    (first_row..rows.min(first_row + SIDE)).zip(plane[first_row * columns..].chunks_mut(columns))
                {
                    for (column, value) in line.iter_mut().enumerate() {
                        *value = values[get_index([plane_index, row, column])];
                    }
                }
            }
        }
    });
    permuted
}

impl Window {
    /// The rows of the im2col matrix for some `pixels` of an output of `output_size`.
    fn gather_patches<'a>(
        self,
        maps: &'a Maps<impl Storage>,
        pixels: std::ops::Range<usize>,
        output_size: [usize; 4],
        buffer: &'a mut Vec<f32>,
    ) -> &'a [f32] {
        let channels = maps.size[3];
        if self.size == 1 && self.stride == 1 {
            return &maps.values[pixels.start * channels..pixels.end * channels];
        }
        buffer.clear();
        pixels.for_each(|pixel| self.append_patch(maps, locate_pixel(pixel, output_size), buffer));
        buffer
    }

    fn append_patch(self, maps: &Maps<impl Storage>, [image, row, column]: [usize; 3], patches: &mut Vec<f32>) {
        let [_, rows, columns, channels] = maps.size;
        let padding = self.size / 2;
        let row = row * self.stride;
        let column = column * self.stride;
        let first = column.saturating_sub(padding);
        let end = columns.min(column + padding + 1);
        for row in row..row + self.size {
            let full_length = patches.len() + self.size * channels;
            if let Some(row) = row.checked_sub(padding).filter(|&row| row < rows) {
                patches.resize(patches.len() + (first + padding - column) * channels, 0.0);
                patches.extend_from_slice(
                    &maps.values[maps.get_offset([image, row, first])..][..(end - first) * channels],
                );
            }
            patches.resize(full_length, 0.0);
        }
    }
}
