//! Makes a kernel and its hand-written gradient one node of burn's automatic differentiation.

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::tensor::FloatTensor;
use burn::backend::{
    Autodiff, AutodiffBackend, Backend, Cube, DispatchAutodiffContext, DispatchKindConversion, DispatchTensor, Flex,
};
use burn::tensor::Tensor;

use super::is_on_cpu;

/// A float tensor of any rank.
#[derive(Clone)]
pub struct Operand(DispatchTensor);

impl<const D: usize> From<Tensor<D>> for Operand {
    fn from(tensor: Tensor<D>) -> Self {
        Self(tensor.into_dispatch())
    }
}

impl Operand {
    /// burn does not check the rank `D` here.
    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_dispatch(self.0)
    }

    fn is_autodiff(&self) -> bool {
        self.0.autodiff != DispatchAutodiffContext::Disabled
    }

    fn into_primitive<B: Backend>(self) -> FloatTensor<B>
    where
        DispatchTensor: DispatchKindConversion<B>,
    {
        self.into_tensor::<1>().try_into_primitive::<B>().expect("a kernel's operands are on one device")
    }
}

/// The tensor's values, outside the graph.
pub fn untrack<const D: usize>(tensor: &Tensor<D>) -> Tensor<D> {
    tensor.clone().without_autodiff()
}

/// Maps the output's gradient, and which inputs need a gradient, to those inputs' gradients.
pub trait BackwardFn<const N: usize, const D: usize>:
    FnOnce(Tensor<D>, [bool; N]) -> [Option<Operand>; N] + Send + 'static
{
}

impl<const N: usize, const D: usize, F> BackwardFn<N, D> for F where
    F: FnOnce(Tensor<D>, [bool; N]) -> [Option<Operand>; N] + Send + 'static
{
}

/// Connects an `output`, which was computed from the untracked `inputs`, to their graph. An input may be absent.
pub fn attach_backward<const N: usize, const D: usize>(
    output: Tensor<D>,
    inputs: [Option<Operand>; N],
    backward: impl BackwardFn<N, D>,
) -> Tensor<D> {
    if !inputs.iter().flatten().any(Operand::is_autodiff) {
        output
    } else if is_on_cpu(&output) {
        attach_on_backend::<Flex, N, D>(output, inputs, backward)
    } else {
        attach_on_backend::<Cube, N, D>(output, inputs, backward)
    }
}

fn attach_on_backend<B: Backend, const N: usize, const D: usize>(
    output: Tensor<D>,
    inputs: [Option<Operand>; N],
    backward: impl BackwardFn<N, D>,
) -> Tensor<D>
where
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
{
    let output = Operand::from(output).into_primitive::<B>();
    let inputs = inputs.map(|input| match input.filter(Operand::is_autodiff) {
        Some(input) => input.into_primitive::<Autodiff<B>>(),
        // Any constant will do for a parent that needs no gradient.
        None => Autodiff::<B>::from_inner(output.clone()),
    });
    let nodes = inputs.each_ref().map(|input| input.node());
    let step = Backward::<B, N>::prepare::<NoCheckpointing>(CustomStep::<_, D>(backward), nodes);
    Tensor::from_primitive::<Autodiff<B>>(step.compute_bound().stateless(output))
}

struct CustomStep<F, const D: usize>(F);

impl<F, const D: usize> std::fmt::Debug for CustomStep<F, D> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("CustomStep")
    }
}

impl<B: Backend, F: BackwardFn<N, D>, const N: usize, const D: usize> Backward<B, N> for CustomStep<F, D>
where
    DispatchTensor: DispatchKindConversion<B>,
{
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let output_gradient = Tensor::from_primitive::<B>(gradients.consume::<B>(&ops.node));
        let input_gradients = self.0(output_gradient, ops.parents.each_ref().map(Option::is_some));
        for (parent, gradient) in ops.parents.into_iter().zip(input_gradients) {
            if let Some((parent, gradient)) = parent.zip(gradient) {
                gradients.register::<B>(parent.id, gradient.into_primitive::<B>());
            }
        }
    }
}
