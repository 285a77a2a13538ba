//! A backbone as a list of steps, which is the same whatever carries them out.

use std::cell::Cell;

use burn::nn::BatchNorm;
use burn::nn::conv::Conv2d;
use burn::tensor::Tensor;

use crate::model::ops::{Convolution, max_pool, normalise_batch, uses_batch_statistics};

/// Each ends in a ReLU, or follows one.
#[derive(Clone, Debug)]
pub enum Step<L> {
    Plain(L),
    /// Of this size, with stride 2.
    MaxPool(usize),
    /// The block's input is added to its last layer's output, through the `shortcut` if there is one.
    Residual {
        inner: Vec<L>,
        last: L,
        shortcut: Option<L>,
    },
}

/// A convolution, in some form.
pub trait Layer {
    type Map;

    /// Convolves, adds the `shortcut`, and then rectifies if asked to.
    fn apply(&self, map: &Self::Map, shortcut: Option<Self::Map>, rectifies: bool) -> Self::Map;

    fn max_pool(map: Self::Map, size: usize) -> Self::Map;
}

impl<L> Step<L> {
    pub fn map<M>(self, convert: impl Fn(L) -> M) -> Step<M> {
        match self {
            Self::Plain(layer) => Step::Plain(convert(layer)),
            Self::MaxPool(size) => Step::MaxPool(size),
            Self::Residual { inner, last, shortcut } => Step::Residual {
                inner: inner.into_iter().map(&convert).collect(),
                last: convert(last),
                shortcut: shortcut.map(convert),
            },
        }
    }
}

pub fn run<L: Layer>(steps: &[Step<L>], images: L::Map) -> L::Map {
    steps.iter().fold(images, |map, step| match step {
        Step::Plain(layer) => layer.apply(&map, None, true),
        Step::MaxPool(size) => L::max_pool(map, *size),
        Step::Residual { inner, last, shortcut } => {
            let through = |so_far: Option<_>, layer: &L| Some(layer.apply(so_far.as_ref().unwrap_or(&map), None, true));
            let inner = inner.iter().fold(None, through).expect("a block has two convolutions or more");
            let shortcut = shortcut.as_ref().map(|layer| layer.apply(&map, None, false));
            last.apply(&inner, Some(shortcut.unwrap_or(map)), true)
        }
    })
}

/// A convolution with its batch norm, if it has one.
#[derive(Clone, Debug)]
pub struct Unit(pub Conv2d, pub Option<BatchNorm>);

impl Unit {
    fn get_convolution(&self) -> Convolution {
        let conv = &self.0;
        Convolution {
            weights: conv.weight.val(),
            bias: conv.bias.as_ref().map(|bias| bias.val()),
            stride: conv.stride[0],
        }
    }

    /// The one convolution that equals this unit when its batch norm uses its running statistics.
    pub fn fold_norm(&self) -> Convolution {
        let convolution = self.get_convolution();
        let Some(norm) = &self.1 else { return convolution };
        let scale = norm.gamma.val() / (norm.running_var.value() + norm.epsilon).sqrt();
        // A convolution that a batch norm follows has no bias of its own.
        let bias = norm.beta.val() - norm.running_mean.value() * scale.clone();
        Convolution { weights: convolution.weights * scale.reshape([-1, 1, 1, 1]), bias: Some(bias), ..convolution }
    }
}

/// Its maps are `[images, height, width, channels]`.
impl Layer for Unit {
    type Map = Tensor<4>;

    fn apply(&self, map: &Tensor<4>, shortcut: Option<Tensor<4>>, rectifies: bool) -> Tensor<4> {
        let Some(norm) = self.1.as_ref().filter(|norm| uses_batch_statistics(norm)) else {
            return self.fold_norm().apply(map.clone(), shortcut, rectifies);
        };
        let map = self.get_convolution().apply(map.clone(), None, false);
        let shape = map.dims();
        normalise_batch(norm, map.flatten(0, 2), shortcut.map(|map| map.flatten(0, 2)), rectifies).reshape(shape)
    }

    fn max_pool(map: Tensor<4>, size: usize) -> Tensor<4> {
        max_pool(map, size)
    }
}

/// Its map is the height and width of one image, and it adds its multiply-adds to a counter.
pub struct CountingLayer<'a>(pub Unit, pub &'a Cell<usize>);

impl Layer for CountingLayer<'_> {
    type Map = [usize; 2];

    fn apply(&self, size: &[usize; 2], _: Option<[usize; 2]>, _: bool) -> [usize; 2] {
        let Self(Unit(conv, _), multiply_adds) = self;
        let [height, width] = size.map(|side| side.div_ceil(conv.stride[0]));
        multiply_adds.update(|count| count + height * width * conv.weight.lazy_shape().num_elements());
        [height, width]
    }

    fn max_pool(size: [usize; 2], kernel_size: usize) -> [usize; 2] {
        size.map(|side| (side + kernel_size % 2) / 2)
    }
}
