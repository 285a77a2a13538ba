//! Each kernel against its formula, on sizes that are no multiple of anything.

use burn::module::Param;
use burn::nn::{BatchNormConfig, LayerNormConfig};
use burn::tensor::activation::{relu, sigmoid};
use burn::tensor::module::{batch_norm_train, conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use burn::tensor::{Device, TensorData};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;

fn random<const D: usize>(shape: [usize; D], seed: u64) -> Tensor<D> {
    generate_random(shape, seed, &Device::flex())
}

fn generate_random<const D: usize>(shape: [usize; D], seed: u64, device: &Device) -> Tensor<D> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let values = Vec::from_iter((0..shape.iter().product()).map(|_| rng.random_range(-1.0..1.0_f32)));
    Tensor::from_data(TensorData::new(values, shape), &device.clone().autodiff())
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 16,
        ..ProptestConfig::default()
    }
}

/// The gradients of random inputs with these `shapes`, and then the output.
pub fn compute_with_gradients<const N: usize>(
    shapes: [[usize; 2]; N],
    device: &Device,
    function: &dyn Fn([Tensor<2>; N]) -> Tensor<2>,
) -> Vec<Vec<f32>> {
    let inputs: [_; N] =
        std::array::from_fn(|input| generate_random(shapes[input], input as u64, device).require_grad());
    let output = function(inputs.clone());
    let gradients = (output.clone() * generate_random(output.dims(), 99, device)).sum().backward();
    let input_gradients = inputs.map(|input| input.grad(&gradients).unwrap_or_else(|| input.zeros_like()));
    input_gradients.into_iter().chain([output]).map(|tensor| tensor.try_into_vec_as().unwrap()).collect()
}

/// The `tolerance` is relative to each tensor's largest expected value, or to 1 if that is less.
pub fn assert_close(actual: &[Vec<f32>], expected: &[Vec<f32>], tolerance: f32) {
    for (tensor, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let limit = tolerance * expected.iter().fold(1.0_f32, |greatest, value| greatest.max(value.abs()));
        assert_eq!(actual.len(), expected.len());
        for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
            assert!(
                limit.is_finite() && (actual - expected).abs() < limit,
                "tensor {tensor} has {actual} at {index}; expected {expected}"
            );
        }
    }
}

/// Compares a kernel's output and gradients with those of a formula.
fn assert_agree<const N: usize>(shapes: [[usize; 2]; N], functions: [&dyn Fn([Tensor<2>; N]) -> Tensor<2>; 2]) {
    let [actual, expected] = functions.map(|function| compute_with_gradients(shapes, &Device::flex(), function));
    assert_close(&actual, &expected, 1e-4);
}

fn compute_affine_formula(rows: Tensor<2>, weights: Tensor<2>, bias: Tensor<2>, activation: Activation) -> Tensor<2> {
    let sums = rows.matmul(weights) + bias;
    match activation {
        Activation::None => sums,
        Activation::Relu => relu(sums),
        Activation::Tanh => sums.tanh(),
    }
}

fn compute_lstm_formula(input_sums: Tensor<2>, weights: Tensor<2>, frame_count: usize) -> Tensor<2> {
    let [width, _] = weights.dims();
    let mut state = Tensor::<2>::zeros([input_sums.dims()[0] / frame_count, width], &weights.device());
    let mut cell = state.clone();
    let mut states = Vec::new();
    for sums in input_sums.chunk(frame_count, 0) {
        let gates = sums + state.matmul(weights.clone());
        let [input, forget, candidate, output] = [0, 1, 2, 3].map(|gate| gates.clone().narrow(1, gate * width, width));
        cell = sigmoid(forget) * cell + sigmoid(input) * candidate.tanh();
        state = sigmoid(output) * cell.clone().tanh();
        states.push(state.clone());
    }
    Tensor::cat(states, 0)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn convolutions(
        [height, width] in [1..48_usize, 1..48_usize],
        [inputs, outputs] in [prop::sample::select(&[3, 16, 32][..]), prop::sample::select(&[5, 16, 32, 128][..])],
        kernel_size in prop::sample::select(&[1, 3, 3, 7][..]),
        stride in prop::sample::select(&[1, 1, 2][..]),
    ) {
        let output_shape = [3, height.div_ceil(stride), width.div_ceil(stride), outputs];
        let weight_shape = [outputs, inputs, kernel_size, kernel_size];
        let shapes = [[3 * height * width, inputs], [outputs, inputs * kernel_size * kernel_size], [1, outputs], [output_shape[..3].iter().product(), outputs]];
        assert_agree(shapes, [
            &|[input, weights, bias, shortcut]| {
                let convolution = Convolution { weights: weights.reshape(weight_shape), bias: Some(bias.flatten(0, 1)), stride };
                convolution.apply(input.reshape([3, height, width, inputs]), Some(shortcut.reshape(output_shape)), kernel_size == 1).flatten(0, 2)
            },
            &|[input, weights, bias, shortcut]| {
                let input = input.reshape([3, height, width, inputs]).permute([0, 3, 1, 2]);
                let options = ConvOptions::new([stride; 2], [kernel_size / 2; 2], [1, 1], 1);
                let sums = conv2d(input, weights.reshape(weight_shape), Some(bias.flatten(0, 1)), options).permute([0, 2, 3, 1]).flatten(0, 2) + shortcut;
                if kernel_size == 1 { relu(sums) } else { sums }
            },
        ]);
    }

    #[test]
    fn max_pools([height, width, channels] in [2..12_usize, 2..12_usize, 1..20_usize], kernel_size in 2..=3_usize) {
        let rectify = |input: Tensor<2>| relu(input).reshape([2, height, width, channels]);
        let options = MaxPoolOptions::new([kernel_size; 2]).with_stride([2, 2]).with_padding([(kernel_size - 1) / 2; 2]);
        assert_agree([[2 * height * width, channels]], [
            &|[input]| max_pool(rectify(input), kernel_size).flatten(0, 2),
            &|[input]| max_pool2d(rectify(input).permute([0, 3, 1, 2]), options.clone()).permute([0, 2, 3, 1]).flatten(0, 2),
        ]);
    }

    #[test]
    fn batch_norms(rows in 4..700_usize, channels in 1..40_usize) {
        assert_agree([[rows, channels], [rows, channels], [1, channels], [1, channels]], [
            &|[rows, shortcut, gamma, beta]| {
                let mut norm = BatchNormConfig::new(channels).init(&rows.device());
                norm.gamma = norm.gamma.map(|_| gamma.flatten(0, 1));
                norm.beta = norm.beta.map(|_| beta.flatten(0, 1));
                normalise_batch(&norm, rows, Some(shortcut), true)
            },
            &|[rows, shortcut, gamma, beta]| relu(batch_norm_train(rows, gamma.flatten(0, 1), beta.flatten(0, 1), 1e-5).output + shortcut),
        ]);
    }

    #[test]
    fn linear_layers(rows in 1..300_usize, inputs in 1..300_usize, outputs in 1..300_usize, activation in 0..3_usize) {
        let activation = [Activation::None, Activation::Relu, Activation::Tanh][activation];
        assert_agree([[rows, inputs], [inputs, outputs], [1, outputs]], [
            &|[rows, weights, bias]| affine(rows, weights, bias.flatten(0, 1), activation),
            &|[rows, weights, bias]| compute_affine_formula(rows, weights, bias, activation),
        ]);
    }

    #[test]
    fn layer_norms(rows in 1..20_usize, width in 3..70_usize) {
        let mut norm = LayerNormConfig::new(width).init(&Device::flex().autodiff());
        (norm.gamma, norm.beta) = (Param::from_tensor(random([width], 7)), Some(Param::from_tensor(random([width], 8))));
        let with = |[rows, gamma, beta]: [Tensor<2>; 3]| {
            let mut norm = norm.clone();
            norm.gamma = norm.gamma.map(|_| gamma.flatten(0, 1));
            norm.beta = norm.beta.map(|old| old.map(|_| beta.flatten(0, 1)));
            (norm, rows)
        };
        assert_agree([[rows, width], [1, width], [1, width]], [
            &|inputs| { let (norm, rows) = with(inputs); norm.apply(rows) },
            &|inputs| { let (norm, rows) = with(inputs); norm.forward(rows) },
        ]);
    }

    #[test]
    fn attention_layers(scenes in 1..40_usize, slots in 1..14_usize, heads in 1..4_usize, depth in 1..10_usize) {
        let bias = random([scenes, heads, slots, slots], 7) * 20.0;
        assert_agree([[scenes * slots, heads * depth]; 3], [
            &|inputs| attention(inputs, bias.clone()),
            &|inputs| compute_attention_formula(inputs, bias.clone()),
        ]);
    }

    #[test]
    fn lstms(frames in 1..6_usize, sequences in 1..15_usize, width in 1..40_usize) {
        let by_frame = |gates: Tensor<2>| gates.reshape([frames, sequences, 4 * width]);
        assert_agree([[frames * sequences, 4 * width], [width, 4 * width]], [
            &|[gates, weights]| recurrence(by_frame(gates), weights).flatten(0, 1),
            &|[gates, weights]| compute_lstm_formula(gates, weights, frames),
        ]);
    }
}

#[test]
fn what_is_not_a_number_is_not_hidden_by_an_activation() {
    let rows = Tensor::<2>::from_floats([[f32::NAN, 1.0]], &Device::flex());
    for activation in [Activation::Relu, Activation::Tanh] {
        let weights = Tensor::ones([2, 3], &Device::flex());
        let output = affine(rows.clone(), weights.clone(), no_bias(&weights), activation);
        assert!(Values::of(output).iter().all(|value| value.is_nan()));
    }
}

/// The expected values are those of PyTorch's `BatchNorm1d(1)`.
#[test]
fn running_statistics_are_unbiased_and_follow_every_batch_on_any_thread() {
    let device = Device::flex().autodiff();
    let norm = BatchNormConfig::new(1).init(&device);
    for batch in [[[1.0], [2.0], [3.0], [6.0]], [[0.0], [0.0], [4.0], [4.0]]] {
        std::thread::scope(|scope| _ = scope.spawn(|| norm.apply(Tensor::from_floats(batch, &device))));
    }
    let actual = [&norm.running_mean, &norm.running_var].map(|state| state.value().try_into_vec_as().unwrap());
    assert_close(&actual, &[vec![0.47], vec![1.763_333_4]], 1e-6);
}

#[test]
fn dropout_drops_its_share_independently_for_each_seed() {
    let drop = |seed| Values::of(dropout(Tensor::<1>::ones([100_000], &Device::flex()), 0.25, Some(seed))).to_vec();
    let first = drop(7);
    assert!(first.iter().all(|&value| value == 0.0 || value == 4.0 / 3.0));
    assert!((24_500..25_500).contains(&first.iter().filter(|&&value| value == 0.0).count()));
    for other in [drop(8), drop(7 + (1 << 32)), first[1..].to_vec()] {
        let dropped_in_both = first.iter().zip(&other).filter(|&(a, b)| a + b == 0.0).count();
        assert!((6000..6500).contains(&dropped_in_both), "{dropped_in_both}");
    }
}
