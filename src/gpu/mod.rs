//! The GPU's compute kernels, written in cubecl. They take and return burn tensors that are on a GPU and do not
//! track gradients; `model::ops` makes them differentiable.
//!
//! Sizes are run-time arguments, so a few dozen compiled kernels serve every model, and nothing is autotuned.
//! No kernel adds with atomics, so results are reproducible.

mod channels;
mod convolution;
mod device;
mod dropout;
mod images;
mod launch;
mod lstm;
mod matmul;
mod optimizer;
mod rounding;

pub use self::channels::{Summand, combine_channels, mask_relu_gradient, sum_rows};
pub use self::convolution::{CHANNEL_ALIGNMENT, Filter, compute_weight_gradient};
pub use self::device::{is_gpu, open_device, query_buffer_limit};
pub use self::dropout::apply_dropout;
pub use self::images::{SourceImage, upload_images};
pub use self::lstm::Recurrence;
pub use self::matmul::multiply_matrices;
pub use self::optimizer::{OverflowFlag, step_adamw};
pub use self::rounding::round_tensor;
