//! Conversions between burn's tensors and kernel arguments.

use burn::backend::Cube;
use burn::backend::cubecl::dtype_to_storage_type;
use burn::cubecl::calculate_cube_count_elemwise;
use burn::cubecl::prelude::*;
use burn::tensor::{DType, Shape, Tensor};
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;

/// Four values that are loaded and stored together.
pub type Quad<E> = Vector<E, Const<4>>;

/// The units in a cube of every kernel but the convolution's. WebGPU guarantees this many.
pub const CUBE_SIZE: usize = 256;

/// The tensor's buffer, with whatever strides it has.
pub fn into_strided<const D: usize>(tensor: Tensor<D>) -> CubeTensor {
    tensor.try_into_primitive::<Cube>().expect("a kernel's input is on a GPU and does not track gradients")
}

/// The tensor's buffer, copied first unless it is in row-major order.
pub fn into_contiguous<const D: usize>(tensor: Tensor<D>) -> CubeTensor {
    burn_cubecl::kernel::into_contiguous(into_strided(tensor))
}

pub fn into_tensor<const D: usize>(buffer: CubeTensor) -> Tensor<D> {
    Tensor::from_primitive::<Cube>(buffer)
}

/// An uninitialised row-major buffer on the device of `reference`.
pub fn allocate(reference: &CubeTensor, shape: impl Into<Shape>, dtype: DType) -> CubeTensor {
    empty_device_contiguous_dtype(reference.client.clone(), reference.device.clone(), shape.into(), dtype)
}

/// An uninitialised row-major buffer with the device, shape and element type of `template`.
pub fn allocate_like(template: &CubeTensor) -> CubeTensor {
    allocate(template, template.meta.shape().clone(), template.dtype)
}

pub fn bind(buffer: &CubeTensor) -> BufferArg {
    buffer.clone().into_buffer_arg()
}

pub fn get_element_type(buffer: &CubeTensor) -> ElemType {
    dtype_to_storage_type(buffer.dtype)
}

/// The widest vector size that divides `length`.
pub fn choose_vector_size(length: usize) -> usize {
    if length.is_multiple_of(4) { 4 } else { 1 }
}

pub fn get_cube_dim() -> CubeDim {
    CubeDim::new_1d(CUBE_SIZE as u32)
}

/// Enough cubes for `unit_count` units, spread over several axes if one is too short.
/// There may be spare ones, so a kernel checks its position.
pub fn count_cubes(buffer: &CubeTensor, unit_count: usize) -> CubeCount {
    calculate_cube_count_elemwise(&buffer.client, unit_count, get_cube_dim())
}
