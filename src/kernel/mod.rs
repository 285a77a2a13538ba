//! The arithmetic that takes the CPU's time, on plain slices, with the widest instructions that it has.
//!
//! burn's CPU backend makes a new tensor for every step of a formula. Each kernel here does a whole
//! layer in one pass, and `model::ops` tests it against that formula.

pub mod adam;
pub mod attention;
pub mod channels;
mod conv;
pub mod dropout;
mod lanes;
pub mod lstm;
mod maps;
mod matmul;
pub mod rows;
mod sparse;
mod winograd;

pub use self::conv::{Filter, compute_weight_gradient};
pub use self::maps::Maps;
pub use self::matmul::{Finish, Matrix};

/// The function that follows a linear layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    None,
    Relu,
    Tanh,
}
