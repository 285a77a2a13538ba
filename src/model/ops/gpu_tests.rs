//! Each GPU kernel and its gradient against the CPU's. They open a GPU without a trial, which some software drivers do
//! not survive, so they run only when `SIDEOUT_TESTS_REQUIRE` names `gpu`.

use burn::module::{Module, Param};
use burn::nn::BatchNormConfig;
use burn::tensor::{DType, Device, DeviceKind};
use proptest::prelude::*;

use super::tests::{assert_close, compute_with_gradients, seeded};
use super::*;

fn open_gpu() -> Option<Device> {
    let is_required = std::env::var("SIDEOUT_TESTS_REQUIRE").unwrap_or_default().split(',').any(|name| name == "gpu");
    is_required.then(|| gpu::open_device(DeviceKind::DefaultDevice))
}

#[test]
fn f16_is_rounded_to_nearest_even_and_an_overflow_sets_the_flag() {
    let Some(device) = open_gpu() else { return };
    let finite = [0.0, -0.1, 0.7, 2049.0, 2051.0, -2049.1, 65519.0];
    let round =
        |values: &[f32]| gpu::round_tensor(Tensor::<1>::from_data(values, &device), DType::F16).cast(DType::F32);
    assert_eq!(
        round(&finite).try_into_vec_as::<f32>().unwrap(),
        finite.map(|value| half::f16::from_f32(value).to_f32())
    );
    for (value, is_overflow) in [(65519.0, false), (65520.0, true), (-1e9, true), (f32::from_bits(u32::MAX >> 1), true)]
    {
        let flag = gpu::OverflowFlag::new(&device);
        flag.unscale(round(&[1.0, value, 1.0]), 4.0);
        assert_eq!(flag.is_set().unwrap(), is_overflow, "{value}");
    }
}

/// Compares a function of inputs of these `shapes`, and its gradients, between the devices.
fn assert_devices_agree<const N: usize>(
    shapes: [[usize; 2]; N],
    tolerance: f32,
    function: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    if let Some(gpu) = open_gpu() {
        let [actual, expected] = [gpu, Device::flex()].map(|device| compute_with_gradients(shapes, &device, &function));
        assert_close(&actual, &expected, tolerance);
    }
}

/// Casts a GPU's tensor to f16 if `is_half`.
fn cast_on_gpu<const D: usize>(tensor: Tensor<D>, is_half: bool) -> Tensor<D> {
    if is_half && !is_on_cpu(&tensor) { tensor.cast(DType::F16) } else { tensor }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn linear_layers(rows in 1..600_usize, inputs in 1..600_usize, outputs in 1..100_usize, activation in 0..3_usize) {
        let activation = [Activation::None, Activation::Relu, Activation::Tanh][activation];
        assert_devices_agree([[rows, inputs], [inputs, outputs], [1, outputs]], 1e-4, |[rows, weights, bias]| {
            affine(rows, weights, bias.flatten(0, 1), activation)
        });
    }

    #[test]
    fn batched_products(batch in 1..5_usize, rows in 1..80_usize, depth in 1..300_usize, columns in 1..80_usize) {
        assert_devices_agree([[batch * rows, depth], [batch * columns, depth]], 1e-4, |[left, right]| {
            multiply_batches(left.reshape([batch, rows, depth]), right.reshape([batch, columns, depth]).swap_dims(1, 2)).flatten(0, 1)
        });
    }

    #[test]
    fn lstms(frames in 1..6_usize, sequences in 1..15_usize, width in 1..40_usize) {
        assert_devices_agree([[frames * sequences, 4 * width], [width, 4 * width]], 1e-4, |[gates, weights]| {
            recurrence(gates.reshape([frames, sequences, 4 * width]), weights).flatten(0, 1)
        });
    }

    #[test]
    fn dropouts(length in 1..2000_usize, seed: u64) {
        assert_devices_agree([[1, length]], 1e-6, |[values]| dropout(values, 0.3, Some(seed)));
    }

    #[test]
    fn batch_norms(rows in 3..1500_usize, channels in 1..80_usize, has_shortcut: bool) {
        assert_devices_agree([[rows, channels], [rows, channels], [1, channels], [1, channels]], 1e-3, |[rows, shortcut, gamma, beta]| {
            let mut norm = BatchNormConfig::new(channels).init(&Device::flex()).fork(&rows.device());
            norm.gamma = Param::from_tensor(norm.gamma.val().detach()).map(|_| gamma.flatten(0, 1));
            norm.beta = norm.beta.map(|_| beta.flatten(0, 1));
            let output = normalise_batch(&norm, rows, has_shortcut.then_some(shortcut), has_shortcut);
            Tensor::cat(vec![output, norm.running_mean.value().unsqueeze(), norm.running_var.value().unsqueeze()], 0)
        });
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn convolutions(
        [height, width] in [1..28_usize, 1..28_usize],
        [inputs, outputs] in [prop::sample::select(&[3, 8, 24, 64][..]), prop::sample::select(&[5, 16, 64, 136][..])],
        kernel_size in prop::sample::select(&[1, 3, 3, 7][..]),
        stride in 1..=2_usize,
        is_half: bool,
    ) {
        let [output_height, output_width] = [height, width].map(|side| side.div_ceil(stride));
        let shapes = [[2 * height * width, inputs], [outputs, inputs * kernel_size * kernel_size], [1, outputs], [2 * output_height * output_width, outputs]];
        assert_devices_agree(shapes, if is_half { 3e-3 } else { 1e-4 }, |[input, weights, bias, shortcut]| {
            let weights = weights.reshape([outputs, inputs, kernel_size, kernel_size]);
            let input = cast_on_gpu(input.reshape([2, height, width, inputs]), is_half);
            let shortcut = cast_on_gpu(shortcut.reshape([2, output_height, output_width, outputs]), is_half);
            // In f16, a sum near 0 may change its sign, and with it the ReLU's gradient.
            let output = Convolution { weights, bias: Some(bias.flatten(0, 1)), stride }.apply(input, Some(shortcut), !is_half);
            output.cast(DType::F32).flatten(0, 2)
        });
    }
}
