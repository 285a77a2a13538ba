//! Conversion from f32 to the element type of activations.
//!
//! Vulkan leaves the rounding mode of a conversion to the driver. One that truncates would bias every layer, and would
//! turn an overflow into the largest finite value, which loss scaling cannot detect.

use burn::cubecl;
use burn::cubecl::prelude::*;
use burn::tensor::{DType, Tensor};

use super::launch::{allocate, bind, count_cubes, get_cube_dim, get_element_type, into_contiguous, into_tensor};

/// The low bits of an f32's mantissa that an f16 does not have.
const DROPPED_BITS: u32 = 13;
const DROPPED_MASK: u32 = (1 << DROPPED_BITS) - 1;
const SIGN_MASK: u32 = 1 << 31;
const INFINITY_BITS: u32 = f32::INFINITY.to_bits();
/// The smallest magnitude that rounds to an f16's infinity.
const OVERFLOW_BITS: u32 = 65520.0_f32.to_bits();

/// For f16, it rounds to the nearest even value first, so that the conversion is exact. A NaN becomes an infinity.
#[cube]
pub fn round_value<E: Float>(value: f32) -> E {
    let bit_count = E::size_bits().comptime();
    if comptime!(bit_count == 32) {
        E::cast_from(value)
    } else {
        let bits = u32::reinterpret(value);
        let magnitude = bits & comptime!(!SIGN_MASK);
        let rounded = (magnitude + DROPPED_MASK / 2 + ((magnitude >> DROPPED_BITS) & 1)) & comptime!(!DROPPED_MASK);
        E::cast_from(f32::reinterpret((bits & SIGN_MASK) | select(magnitude >= OVERFLOW_BITS, INFINITY_BITS, rounded)))
    }
}

#[cube]
pub fn round_vector<E: Float, N: Size>(values: Vector<f32, N>) -> Vector<E, N> {
    let mut rounded = Vector::<E, N>::empty();
    #[unroll]
    for index in 0..values.vector_size() {
        rounded.insert(index, round_value::<E>(values.extract(index)));
    }
    rounded
}

/// Converts an f32 tensor to `dtype`.
pub fn round_tensor<const D: usize>(tensor: Tensor<D>, dtype: DType) -> Tensor<D> {
    let values = into_contiguous(tensor);
    let rounded = allocate(&values, values.meta.shape().clone(), dtype);
    round_kernel::launch(
        &values.client,
        count_cubes(&values, values.meta.num_elements()),
        get_cube_dim(),
        bind(&values),
        bind(&rounded),
        get_element_type(&rounded),
    );
    into_tensor(rounded)
}

#[cube(launch)]
fn round_kernel<E: Float>(values: &[f32], rounded: &mut [E], #[define(E)] _element: ElemType) {
    if ABSOLUTE_POS < values.len() {
        rounded[ABSOLUTE_POS] = round_value::<E>(values[ABSOLUTE_POS]);
    }
}
