//! Differentiable convolutions and max-pools of `[images, height, width, channels]`, on either device.
//! They compute in the element type of their input; weights and their gradients are f32.

use burn::tensor::module::max_pool2d;
use burn::tensor::ops::{MaxPoolOptions, PadMode};
use burn::tensor::{DType, Tensor, s};

use super::autodiff::{Operand, attach_backward, untrack};
use super::channels::{mask_relu_gradient, sum_rows};
use super::{Values, is_on_cpu};
use crate::gpu::{self, CHANNEL_ALIGNMENT, Summand};
use crate::kernel::{self, Filter, Maps};

/// The parameters of a square convolution that is padded by half its kernel.
#[derive(Clone, Debug)]
pub struct Convolution {
    /// `[outputs, inputs, kernel, kernel]`
    pub weights: Tensor<4>,
    pub bias: Option<Tensor<1>>,
    pub stride: usize,
}

impl Convolution {
    /// Convolves `input`, adds the `shortcut`, and applies a ReLU if `has_relu`.
    pub fn apply(self, input: Tensor<4>, shortcut: Option<Tensor<4>>, has_relu: bool) -> Tensor<4> {
        if is_on_cpu(&input) {
            return self.apply_aligned(input, shortcut, has_relu);
        }
        let [output_channels, ..] = self.weights.dims();
        let output =
            self.align_channels().apply_aligned(align_axis(input, 3), shortcut.map(|map| align_axis(map, 3)), has_relu);
        if output.dims()[3] == output_channels { output } else { output.narrow(3, 0, output_channels) }
    }

    /// Pads its channel counts with zeros to the multiples that the GPU's kernel needs.
    pub fn align_channels(self) -> Self {
        Self {
            weights: align_axis(align_axis(self.weights, 0), 1),
            bias: self.bias.map(|bias| align_axis(bias, 0)),
            ..self
        }
    }

    /// For the CPU, and for inputs of `pixel_count` pixels in all.
    pub fn into_filter(self, pixel_count: usize) -> Filter {
        let [output_channels, _, kernel_size, _] = self.weights.dims();
        let bias = self.bias.map_or_else(|| vec![0.0; output_channels], |bias| Values::of(bias).to_vec());
        Filter::new(&Values::of(self.weights), bias, kernel_size, self.stride, pixel_count)
    }

    fn apply_aligned(self, input: Tensor<4>, shortcut: Option<Tensor<4>>, has_relu: bool) -> Tensor<4> {
        let stride = self.stride;
        let weights = untrack(&self.weights);
        let input_values = untrack(&input);
        let untracked = Self { weights: weights.clone(), bias: self.bias.as_ref().map(untrack), stride };
        let output = untracked.compute_output(input_values.clone(), shortcut.as_ref().map(untrack), has_relu);

        let relu_output = has_relu.then(|| output.clone());
        let inputs =
            [Some(input.into()), Some(self.weights.into()), self.bias.map(Operand::from), shortcut.map(Operand::from)];
        attach_backward(output, inputs, move |gradient: Tensor<4>, is_needed: [bool; 4]| {
            let gradient = mask_relu_gradient(gradient, relu_output);
            let input_shape = input_values.dims();
            let kernel_size = weights.dims()[2];
            let weight_gradient = is_needed[1]
                .then(|| compute_weight_gradient(input_values, gradient.clone(), kernel_size, stride).into());
            [
                is_needed[0].then(|| compute_input_gradient(gradient.clone(), weights, stride, input_shape).into()),
                weight_gradient,
                is_needed[2].then(|| sum_rows(gradient.clone().flatten(0, 2), Summand::Value, 1.0).into()),
                Some(gradient.into()),
            ]
        })
    }

    fn compute_output(self, input: Tensor<4>, shortcut: Option<Tensor<4>>, has_relu: bool) -> Tensor<4> {
        if !is_on_cpu(&input) {
            return gpu::Filter::new(self.weights, self.bias, self.stride, input.dtype())
                .convolve(input, shortcut, has_relu);
        }
        let filter = self.into_filter(count_pixels(&input));
        into_tensor(filter.convolve_in_parallel(&into_maps(input), shortcut.map(into_maps), has_relu))
    }
}

/// Pads an axis with zeros to a multiple of [`CHANNEL_ALIGNMENT`].
fn align_axis<const D: usize>(tensor: Tensor<D>, axis: usize) -> Tensor<D> {
    let length = tensor.dims()[axis];
    let mut padding = [(0, 0); D];
    padding[axis].1 = length.next_multiple_of(CHANNEL_ALIGNMENT) - length;
    if padding[axis].1 == 0 { tensor } else { tensor.pad(padding, PadMode::Constant(0.0)) }
}

/// The output's gradient, with zeros between its pixels if there is a stride, convolved with the transposed weights.
fn compute_input_gradient(
    gradient: Tensor<4>,
    weights: Tensor<4>,
    stride: usize,
    input_shape: [usize; 4],
) -> Tensor<4> {
    let [image_count, height, width, _] = input_shape;
    let dilated = if stride == 1 {
        gradient
    } else {
        let zeros =
            Tensor::zeros([image_count, height, width, gradient.dims()[3]], (&gradient.device(), gradient.dtype()));
        zeros.slice_assign(s![.., ..;stride, ..;stride], gradient)
    };
    if !is_on_cpu(&dilated) {
        return gpu::Filter::transpose(weights, dilated.dtype()).convolve(dilated, None, false);
    }
    let shape = weights.dims();
    let filter = Filter::transpose(&Values::of(weights), shape, count_pixels(&dilated));
    into_tensor(filter.convolve_in_parallel(&into_maps(dilated), None, false))
}

fn compute_weight_gradient(input: Tensor<4>, gradient: Tensor<4>, kernel_size: usize, stride: usize) -> Tensor<4> {
    if !is_on_cpu(&input) {
        return gpu::compute_weight_gradient(input, gradient, kernel_size, stride);
    }
    let shape = [gradient.dims()[3], input.dims()[3], kernel_size, kernel_size];
    let sums = kernel::compute_weight_gradient(&into_maps(input), &into_maps(gradient), kernel_size, stride);
    Values::new(sums, shape).into_tensor()
}

/// A max-pool of stride 2, of values that are not negative. An odd `kernel_size` is centred on its pixel.
pub fn max_pool(input: Tensor<4>, kernel_size: usize) -> Tensor<4> {
    if !is_on_cpu(&input) {
        let options =
            MaxPoolOptions::new([kernel_size; 2]).with_stride([2, 2]).with_padding([(kernel_size - 1) / 2; 2]);
        return max_pool2d(input.permute([0, 3, 1, 2]), options).permute([0, 2, 3, 1]);
    }
    let maps = into_maps(untrack(&input));
    let output = into_tensor(maps.max_pool(kernel_size));
    let pooled = into_maps(output.clone());
    attach_backward(output, [Some(input.into())], move |gradient: Tensor<4>, _: [bool; 1]| {
        [Some(into_tensor(maps.compute_pool_gradient(kernel_size, &pooled, &Values::of(gradient))).into())]
    })
}

/// Converts a backbone's output to f32, and its gradient back.
pub fn cast_to_single(maps: Tensor<4>) -> Tensor<4> {
    let dtype = maps.dtype();
    if dtype == DType::F32 {
        return maps;
    }
    let output = untrack(&maps).cast(DType::F32);
    attach_backward(output, [Some(maps.into())], move |gradient, _: [bool; 1]| {
        [Some(gpu::round_tensor(gradient, dtype).into())]
    })
}

fn count_pixels(maps: &Tensor<4>) -> usize {
    maps.dims()[..3].iter().product()
}

fn into_maps(tensor: Tensor<4>) -> Maps<Values> {
    Maps { size: tensor.dims(), values: Values::of(tensor) }
}

fn into_tensor(maps: Maps) -> Tensor<4> {
    Values::new(maps.values, maps.size).into_tensor()
}
