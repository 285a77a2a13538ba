//! The optimisers, made so that their saved state can be loaded on any machine.

use burn::optim::decay::WeightDecayConfig;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{
    AdamWState, AdaptiveMomentumState, AdjustLrFn, ModuleOptimizer, MuonConfig, Optimizer, RecordState, SgdConfig,
    StateSink, StateSource,
};
use burn::tensor::{Device, Tensor};

use crate::gpu;
use crate::kernel::adam;
use crate::model::{Values, is_on_cpu};
use crate::train::recipe::{Config, Optimiser};

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
const NESTEROV: MomentumConfig = MomentumConfig { momentum: 0.9, dampening: 0.0, nesterov: true };

pub fn of(&Config { optimiser, weight_decay, .. }: &Config) -> ModuleOptimizer {
    match optimiser.unwrap_or(Optimiser::Adamw) {
        Optimiser::Adamw => ViaCpu(AdamW { weight_decay }).into(),
        Optimiser::Sgd => {
            let sgd = SgdConfig::new().with_momentum(Some(NESTEROV));
            ViaCpu(sgd.with_weight_decay(Some(WeightDecayConfig::new(weight_decay))).build()).into()
        }
    }
}

pub fn muon(weight_decay: f32) -> ModuleOptimizer {
    let muon = MuonConfig::new().with_momentum(NESTEROV).with_weight_decay(Some(WeightDecayConfig::new(weight_decay)));
    ViaCpu(muon.with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW).build()).into()
}

/// burn's AdamW, with its state, but in one pass over the weights.
#[derive(Clone)]
struct AdamW {
    weight_decay: f32,
}

impl Optimizer for AdamW {
    type State<const D: usize> = AdamWState<D>;

    fn step<const D: usize>(
        &self,
        rate: f64,
        weights: Tensor<D>,
        gradient: Tensor<D>,
        state: Option<AdamWState<D>>,
    ) -> (Tensor<D>, Option<AdamWState<D>>) {
        let AdaptiveMomentumState { time, moment_1, moment_2, .. } = state.map_or_else(
            || AdaptiveMomentumState::new(0, gradient.zeros_like(), gradient.zeros_like()),
            |state| state.momentum,
        );
        let step = adam::Step {
            rate: rate as f32,
            decay: self.weight_decay,
            betas: BETAS,
            epsilon: EPSILON,
            number: time + 1,
        };
        let [weights, means, squares] = if is_on_cpu(&weights) {
            let [mut weights, mut means, mut squares] = [weights, moment_1, moment_2].map(Values::of);
            step.take(&mut weights, &Values::of(gradient), [&mut means, &mut squares]);
            [weights, means, squares].map(Values::into_tensor)
        } else {
            gpu::step_adamw(step, gradient, [weights, moment_1, moment_2])
        };
        (weights, Some(AdamWState::new(AdaptiveMomentumState::new(step.number, means, squares))))
    }

    fn to_device<const D: usize>(state: AdamWState<D>, device: &Device) -> AdamWState<D> {
        burn::optim::AdamW::to_device(state, device)
    }
}

/// An optimiser, or its state. burn loads a state onto its default device, a GPU that may be
/// absent or untried. This loads it on the CPU, and the next step moves it to the weights.
#[derive(Clone)]
struct ViaCpu<T>(T);

impl<O: Optimizer> Optimizer for ViaCpu<O> {
    type State<const D: usize> = ViaCpu<O::State<D>>;

    fn step<const D: usize>(
        &self,
        rate: f64,
        weights: Tensor<D>,
        gradient: Tensor<D>,
        state: Option<Self::State<D>>,
    ) -> (Tensor<D>, Option<Self::State<D>>) {
        let (weights, state) = self.0.step(rate, weights, gradient, state.map(|state| state.0));
        (weights, state.map(ViaCpu))
    }

    fn to_device<const D: usize>(state: Self::State<D>, device: &Device) -> Self::State<D> {
        ViaCpu(O::to_device(state.0, device))
    }
}

impl<S: RecordState> RecordState for ViaCpu<S> {
    fn state_flatten(&self, prefix: &str, sink: &mut StateSink) {
        self.0.state_flatten(prefix, sink);
    }

    fn state_unflatten(prefix: &str, source: &mut StateSource, _: &Device) -> Option<Self> {
        S::state_unflatten(prefix, source, &Device::flex()).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adamw_on_the_cpu_takes_the_same_steps_as_burns() {
        fn after_steps(optimiser: &impl Optimizer) -> Values {
            let wave = |speed: f32| {
                Tensor::<1>::from_data(
                    Vec::from_iter((0..50).map(|at| (speed * at as f32).sin())).as_slice(),
                    &Device::flex(),
                )
            };
            let step = |(weights, state), number| optimiser.step(0.1, weights, wave(number as f32), state);
            Values::of((1..8).fold((wave(0.3), None), step).0)
        }
        let burns = burn::optim::AdamWConfig::new().with_beta_1(BETAS[0]).with_beta_2(BETAS[1]).with_epsilon(EPSILON);
        let burns = burns.with_weight_decay(0.2).build();
        let ours = AdamW { weight_decay: 0.2 };
        let (got, expected) = (after_steps(&ours), after_steps(&burns));
        assert!(
            got.iter().zip(&*expected).all(|(got, expected)| (got - expected).abs() < 1e-5),
            "{got:?}\n{expected:?}"
        );
    }
}
