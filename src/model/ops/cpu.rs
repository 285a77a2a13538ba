//! Runs the CPU's kernels, which work on plain slices, on burn's tensors.

use std::ops::{Deref, DerefMut};

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::tensor::{Shape, Tensor, TensorData};

use super::autodiff::{Operand, attach_backward};
use crate::kernel::Matrix;

const ON_CPU: &str = "the caller has checked that it is on the CPU";

/// Whether the kernels can work on it.
pub fn is_on_cpu<const D: usize>(tensor: &Tensor<D>) -> bool {
    !crate::gpu::is_gpu(&tensor.device())
}

/// A tensor's numbers, in order. Clones share them until one is written to.
#[derive(Clone, Debug)]
pub struct Values(FlexTensor);

impl Values {
    /// Of a tensor on the CPU, without its gradient.
    pub fn of<const D: usize>(tensor: Tensor<D>) -> Self {
        Self::in_order(tensor.without_autodiff().try_into_primitive::<Flex>().expect(ON_CPU))
    }

    /// Numbers with a shape.
    pub fn new(values: Vec<f32>, shape: impl Into<Shape>) -> Self {
        Self(FlexTensor::from_data(TensorData::new(values, shape)))
    }

    fn in_order(tensor: FlexTensor) -> Self {
        let is_whole = tensor.layout().contiguous_offsets() == Some((0, tensor.storage::<f32>().len()));
        Self(if is_whole { tensor } else { FlexTensor::from_data(tensor.into_data()) })
    }

    /// As a tensor again.
    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_primitive::<Flex>(self.0)
    }

    pub(super) fn shape(&self) -> Shape {
        self.0.layout().shape().clone()
    }

    /// With its last dimension as the columns.
    pub(super) fn matrix(&self) -> Matrix<'_> {
        Matrix::new(self, self.0.layout().shape().last().copied().unwrap_or(1))
    }
}

impl Deref for Values {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.storage()
    }
}

impl DerefMut for Values {
    fn deref_mut(&mut self) -> &mut [f32] {
        self.0.storage_mut()
    }
}

/// From the output's gradient, and which inputs want one, to theirs. An unwanted one may be left empty.
pub trait Gradient<const N: usize>: FnOnce(Values, [bool; N]) -> [Vec<f32>; N] + Send + 'static {}

impl<const N: usize, F: FnOnce(Values, [bool; N]) -> [Vec<f32>; N] + Send + 'static> Gradient<N> for F {}

/// Runs a `kernel`, which gives its output and the means to differentiate it.
pub fn run<const N: usize, const D: usize, G: Gradient<N>>(
    inputs: [Operand; N],
    kernel: impl FnOnce([Values; N]) -> (Values, G),
) -> Tensor<D> {
    let values = inputs.clone().map(|input| Values::of(input.into_tensor::<1>()));
    let shapes = values.each_ref().map(Values::shape);
    let (output, compute_gradients) = kernel(values);
    attach_backward(output.into_tensor(), inputs.map(Some), move |gradient: Tensor<D>, is_needed: [bool; N]| {
        let mut gradients = compute_gradients(Values::of(gradient), is_needed);
        std::array::from_fn(|index| {
            let values = std::mem::take(&mut gradients[index]);
            is_needed[index].then(|| Values::new(values, shapes[index].clone()).into_tensor::<1>().into())
        })
    })
}
