//! Dynamic loss scaling (Micikevicius et al., 2018), which keeps f16 gradients from underflowing.

use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use crate::gpu::OverflowFlag;

/// The scale doubles after this many steps without an overflow. This and the initial scale are PyTorch's.
const GROWTH_INTERVAL: usize = 2000;
const INITIAL_SCALE: f32 = 65536.0;

/// The power of two that the loss is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LossScale {
    pub factor: f32,
    steps_since_change: usize,
}

impl Default for LossScale {
    fn default() -> Self {
        Self { factor: INITIAL_SCALE, steps_since_change: 0 }
    }
}

impl LossScale {
    pub fn record_success(&mut self) {
        self.steps_since_change += 1;
        if self.steps_since_change == GROWTH_INTERVAL {
            *self = Self { factor: 2.0 * self.factor, steps_since_change: 0 };
        }
    }

    /// Halves the scale. Returns false if it has become so small that it cannot be the cause.
    pub fn record_overflow(&mut self) -> bool {
        *self = Self { factor: self.factor / 2.0, steps_since_change: 0 };
        self.factor >= INITIAL_SCALE.recip()
    }

    /// Divides the `gradients` of `model` by the scale, and sets `overflow` if any is not finite.
    pub fn unscale(self, model: &impl Module, gradients: &mut GradientsParams, overflow: &OverflowFlag) {
        model.visit(&mut Unscaler { gradients, overflow, factor: self.factor });
    }
}

struct Unscaler<'a> {
    gradients: &'a mut GradientsParams,
    overflow: &'a OverflowFlag,
    factor: f32,
}

impl ModuleVisitor for Unscaler<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if let Some(gradient) = self.gradients.remove::<D>(param.id) {
            self.gradients.register(param.id, self.overflow.unscale(gradient, self.factor));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_halves_on_overflow_and_doubles_after_an_interval_without_one() {
        let mut scale = LossScale::default();
        (1..GROWTH_INTERVAL).for_each(|_| scale.record_success());
        assert!(scale.record_overflow());
        (1..GROWTH_INTERVAL).for_each(|_| scale.record_success());
        assert_eq!(scale.factor, 32768.0);
        scale.record_success();
        assert_eq!(scale.factor, 65536.0);
        assert_eq!((0..100).take_while(|_| scale.record_overflow()).count(), 32);
    }
}
