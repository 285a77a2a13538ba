//! Sixteen numbers at a time. Everything here must be inlined into a function that `vectorised!` calls.

use fearless_simd::f32x16;
pub use fearless_simd::prelude::*;

pub const LANES: usize = 16;

/// In registers.
pub type Lanes<S> = f32x16<S>;
/// In memory.
pub type Stored = [f32; LANES];

/// Compiles an expression for each kind of processor, and runs the one that suits this.
macro_rules! vectorised {
    ($simd:pat => $work:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $work)
    };
}
pub(super) use vectorised;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

#[inline(always)]
pub fn fetch<S: Simd>(simd: S, values: &Stored) -> Lanes<S> {
    Lanes::load_array_ref(simd, values)
}

/// The first of `values`, with zeros after them if there are too few.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32]) -> Lanes<S> {
    match values.first_chunk() {
        Some(whole) => fetch(simd, whole),
        None => fetch(simd, &padded(values)),
    }
}

/// Overwrites the first of `values`, as many as there are.
#[inline(always)]
pub fn store<S: Simd>(lanes: Lanes<S>, values: &mut [f32]) {
    match values.first_chunk_mut() {
        Some(whole) => lanes.store_array(whole),
        None => cut(lanes.to_array(), values),
    }
}

#[cold]
fn padded(values: &[f32]) -> Stored {
    let mut whole = [0.0; LANES];
    whole[..values.len()].copy_from_slice(values);
    whole
}

#[cold]
fn cut(whole: Stored, values: &mut [f32]) {
    values.copy_from_slice(&whole[..values.len()]);
}

/// What is not a number stays so, for the trainer to notice.
#[inline(always)]
pub fn relu<S: Simd>(simd: S, values: Lanes<S>) -> Lanes<S> {
    values.simd_lt(0.0).select(splat(simd, 0.0), values)
}

/// Within 3 parts in 10 million, between e^-80 and e^80.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, powers: Lanes<S>) -> Lanes<S> {
    // ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let powers = powers.simd_lt(-80.0).select(splat(simd, -80.0), powers);
    let powers = powers.simd_gt(80.0).select(splat(simd, 80.0), powers);
    let doublings = (powers * std::f32::consts::LOG2_E).round_ties_even();
    let rest = doublings.mul_add(-LN_2[1], doublings.mul_add(-LN_2[0], powers));
    let mut series = splat(simd, 1.0 / 720.0);
    for factorial in [120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series.mul_add(rest, 1.0 / factorial);
    }
    // Adding 2^23 leaves a whole number in the low bits, from where it is shifted into the exponent.
    series * Lanes::from_bits((doublings + (127.0 + 8_388_608.0)).to_bits() << 23)
}

#[inline(always)]
pub fn sigmoid<S: Simd>(simd: S, values: Lanes<S>) -> Lanes<S> {
    splat(simd, 1.0) / (exp(simd, -values) + 1.0)
}

#[inline(always)]
pub fn tanh<S: Simd>(simd: S, values: Lanes<S>) -> Lanes<S> {
    sigmoid(simd, values + values).mul_add(2.0, -1.0)
}
