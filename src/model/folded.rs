//! Convolutions with no activation between them, folded into one matrix product.
//!
//! Such a chain is one affine map. Working that map out from the weights costs little, and
//! applying it takes a third of the arithmetic of the layers one by one, in a single large
//! product. Gradients flow through the folding, so the layers learn exactly as they would apart.

use burn::nn::conv::Conv1d;
use burn::tensor::{Tensor, TensorData};

use super::ops::{Activation, affine, product};

/// A chain of convolutions that keep a row's length. Rows are channel-major, as in PyTorch.
pub struct Chain {
    /// `[inputs, paths, outputs]`. A path picks one kernel place in each layer so far,
    /// and its weights are the product of those places' weights.
    weights: Tensor<3>,
    /// For each path and each output position, the input position that it reads;
    /// none where the path runs through padding.
    sources: Vec<Vec<Option<usize>>>,
    /// `[1, outputs, length]`: what the chain makes of a row of zeros.
    offset: Tensor<3>,
}

impl Chain {
    /// Starts with a layer whose weights are `[outputs, inputs, kernel]`, for an odd kernel.
    pub fn new(weights: Tensor<3>, bias: Option<Tensor<1>>, length: usize) -> Self {
        let [outputs, _, kernel] = weights.dims();
        let bias = bias.unwrap_or_else(|| Tensor::zeros([outputs], &weights.device()));
        Self {
            weights: weights.permute([1, 2, 0]),
            sources: extend(&[(0..length).map(Some).collect()], kernel),
            offset: bias.reshape([1, outputs, 1]).repeat_dim(2, length),
        }
    }

    /// Starts with a convolution.
    pub fn of(conv: &Conv1d, length: usize) -> Self {
        Self::new(conv.weight.val(), conv.bias.as_ref().map(|bias| bias.val()), length)
    }

    /// Adds a convolution of stride 1, padded to keep the length.
    pub fn then(self, conv: &Conv1d) -> Self {
        let ([inputs, paths, middle], [outputs, _, kernel]) = (self.weights.dims(), conv.weight.dims());
        let next = conv.weight.val().permute([1, 2, 0]).reshape([middle, kernel * outputs]);
        let weights = product(self.weights.reshape([inputs * paths, middle]), next);
        Self {
            weights: weights.reshape([inputs, paths * kernel, outputs]),
            sources: extend(&self.sources, kernel),
            offset: conv.forward(self.offset),
        }
    }

    /// The chain's matrix and its offset row, for every `step`th output position from `first`.
    pub fn affine(&self, first: usize, step: usize) -> (Tensor<2>, Tensor<1>) {
        let ([inputs, paths, outputs], length) = (self.weights.dims(), self.sources[0].len());
        let kept = length / step;
        let mut routes = vec![0.0_f32; paths * length * kept];
        for (path, sources) in self.sources.iter().enumerate() {
            for (position, source) in sources.iter().skip(first).step_by(step).enumerate() {
                if let Some(source) = source {
                    routes[(path * length + source) * kept + position] = 1.0;
                }
            }
        }
        let routes = Tensor::from_data(TensorData::new(routes, [paths, length * kept]), &self.weights.device());
        let matrix = product(self.weights.clone().swap_dims(1, 2).reshape([inputs * outputs, paths]), routes);
        let matrix = matrix.reshape([inputs, outputs, length, kept]).swap_dims(1, 2);
        let offset = self.offset.clone().reshape([outputs * kept, step]).narrow(1, first, 1);
        (matrix.reshape([inputs * length, outputs * kept]), offset.reshape([outputs * kept]))
    }

    /// Applies the chain to `[rows, inputs * length]`, and then a max-pool of size 2.
    pub fn apply_and_pool(&self, rows: Tensor<2>) -> Tensor<2> {
        let [(even, even_offset), (odd, odd_offset)] = [0, 1].map(|first| self.affine(first, 2));
        // max(a, b) = a + relu(b - a)
        let excess = affine(rows.clone(), odd - even.clone(), odd_offset - even_offset.clone(), Activation::Relu);
        affine(rows, even, even_offset, Activation::None) + excess
    }
}

/// The paths after one more layer: each old path, through each place of the new kernel.
fn extend(paths: &[Vec<Option<usize>>], kernel: usize) -> Vec<Vec<Option<usize>>> {
    let through = |sources: &Vec<Option<usize>>, place: usize| {
        (0..sources.len()).map(|position| *sources.get((position + place).checked_sub(kernel / 2)?)?).collect()
    };
    paths.iter().flat_map(|sources| (0..kernel).map(move |place| through(sources, place))).collect()
}

#[cfg(test)]
mod tests {
    use burn::nn::PaddingConfig1d;
    use burn::nn::conv::Conv1dConfig;
    use burn::tensor::module::max_pool1d;
    use burn::tensor::ops::MaxPoolOptions;
    use burn::tensor::{Device, Distribution};

    use super::*;

    #[test]
    fn outputs_and_gradients_are_those_of_the_layers_one_by_one() {
        let device = Device::flex().autodiff();
        device.seed(1);
        let conv = |from, to| Conv1dConfig::new(from, to, 3).with_padding(PaddingConfig1d::Same).init(&device);
        let layers = [conv(2, 3), conv(3, 4), conv(4, 5)];
        let rows = Tensor::<3>::random([7, 2, 6], Distribution::Default, &device);
        let plain = layers.iter().fold(rows.clone(), |rows, layer| layer.forward(rows));
        let plain = max_pool1d(plain, MaxPoolOptions::new([2])).reshape([7, 15]);
        let folded = Chain::of(&layers[0], 6).then(&layers[1]).then(&layers[2]).apply_and_pool(rows.reshape([7, 12]));

        let [plain, folded] = [plain, folded].map(|output| {
            let gradients = output.clone().square().sum().backward();
            let mut numbers = output.try_into_vec_as::<f32>().unwrap();
            for Conv1d { weight, bias, .. } in &layers {
                numbers.extend(weight.grad(&gradients).unwrap().try_into_vec_as::<f32>().unwrap());
                numbers.extend(bias.as_ref().unwrap().grad(&gradients).unwrap().try_into_vec_as::<f32>().unwrap());
            }
            numbers
        });
        assert!(
            plain.iter().zip(&folded).all(|(plain, folded)| (plain - folded).abs() < 1e-4),
            "{plain:?}\n{folded:?}"
        );
    }
}
