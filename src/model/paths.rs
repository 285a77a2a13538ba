//! Where each weight lies in a model, in PyTorch's words: `person.lstm1.weight_ih_l0`.

use burn::module::{Flag, Module, ModuleVisitor, Param, ParamId};
use burn::tensor::Tensor;

/// Our fields that PyTorch has under another name. An empty name is a level that it does not have.
const RENAMED: [(&str, &str); 8] = [
    ("first", "0"),
    ("second", "2"),
    ("gamma", "weight"),
    ("beta", "bias"),
    ("visual", ""),
    ("coords", ""),
    ("fusion", ""),
    ("head", ""),
];

/// The way from a model's root to the part that is being visited.
#[derive(Default)]
pub(super) struct Trail(Vec<String>);

impl Trail {
    pub fn enter(&mut self, name: &str, container: &str) {
        let renamed = RENAMED.into_iter().find(|(ours, _)| *ours == name).map_or(name, |(_, theirs)| theirs);
        self.0.push(if container.starts_with("Enum") { "" } else { renamed }.into());
    }

    pub fn exit(&mut self) {
        self.0.pop();
    }

    pub fn path(&self) -> String {
        Vec::from_iter(self.0.iter().filter(|name| !name.is_empty()).map(String::as_str)).join(".")
    }
}

/// A tensor of a model, or a switch between training and evaluation.
#[derive(Clone, Debug)]
pub struct Part {
    /// Where it lies.
    pub path: String,
    /// What optimisers know it by.
    pub id: ParamId,
    /// Empty for a switch.
    pub shape: Vec<usize>,
}

impl Part {
    /// All of a model's.
    pub fn all(module: &impl Module) -> Vec<Self> {
        #[derive(Default)]
        struct Lister(Trail, Vec<Part>);
        impl ModuleVisitor for Lister {
            fn enter_module(&mut self, name: &str, container: &str) {
                self.0.enter(name, container);
            }
            fn exit_module(&mut self, _: &str, _: &str) {
                self.0.exit();
            }
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                self.1.push(Part { path: self.0.path(), id: param.id, shape: param.lazy_shape().to_vec() });
            }
            fn visit_flag(&mut self, flag: &Param<Flag>) {
                self.1.push(Part { path: self.0.path(), id: flag.id, shape: Vec::new() });
            }
        }
        let mut lister = Lister::default();
        module.visit(&mut lister);
        lister.1
    }

    /// Whether it lies in a group of layers, such as `backbone.layer4`.
    pub fn is_in(&self, group: &str) -> bool {
        self.path.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}
