//! Weights under PyTorch's names and in its layout, and putting them into a module.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use burn::module::{Module, ModuleMapper, Param};
use burn::store::{bridge, burn_pack};
use burn::tensor::{DType, Device, Tensor, TensorData};

use super::paths::Trail;

/// Tensors by name. Those of a file are read when they are used.
#[derive(Clone)]
pub struct StateDict(BTreeMap<String, burn_pack::Tensor>);

impl From<BTreeMap<String, burn_pack::Tensor>> for StateDict {
    fn from(tensors: BTreeMap<String, burn_pack::Tensor>) -> Self {
        Self(tensors)
    }
}

impl FromIterator<(String, TensorData)> for StateDict {
    fn from_iter<I: IntoIterator<Item = (String, TensorData)>>(tensors: I) -> Self {
        Self(tensors.into_iter().map(|(key, data)| (key.clone(), bridge::from_data(data, key, None))).collect())
    }
}

impl StateDict {
    /// The part that has `key`, without whatever wraps it, such as `module.` or `backbone.`.
    pub fn around(&self, key: &str) -> Option<Self> {
        let prefixes = self.0.keys().filter_map(|name| name.strip_suffix(key));
        let prefix =
            prefixes.filter(|prefix| prefix.is_empty() || prefix.ends_with('.')).min_by_key(|prefix| prefix.len())?;
        Some(self.under(prefix))
    }

    /// The tensors whose names start with `prefix`, without it.
    pub fn under(&self, prefix: &str) -> Self {
        let inside =
            self.0.iter().filter_map(|(name, tensor)| Some((name.strip_prefix(prefix)?.into(), tensor.clone())));
        Self(inside.collect())
    }

    /// Gives the tensors whose names start with `old` a new start.
    pub fn rename(&mut self, old: &str, new: &str) {
        let moved = Vec::from_iter(self.0.extract_if(.., |name, _| name.starts_with(old)));
        self.0.extend(moved.into_iter().map(|(name, tensor)| (name.replacen(old, new, 1), tensor)));
    }

    pub(super) fn list_names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// How many of the keys numbered from 0 there are.
    pub(super) fn count(&self, key: impl Fn(usize) -> String) -> usize {
        (0..).take_while(|&number| self.has(&key(number))).count()
    }

    fn get(&self, key: &str) -> Result<&burn_pack::Tensor> {
        self.0.get(key).with_context(|| format!("it has no {key}"))
    }

    /// A tensor's length along one axis.
    pub(super) fn size(&self, key: &str, axis: usize) -> Result<usize> {
        let size = self.get(key)?.shape.iter().nth(axis).copied();
        size.filter(|&size| size > 0).with_context(|| format!("{key} has the wrong shape"))
    }

    fn values(&self, key: &str) -> Result<TensorData> {
        Ok(bridge::to_data(self.get(key)?).with_context(|| format!("could not read {key}"))?.convert_dtype(DType::F32))
    }

    /// Keeps only these rows of a tensor, in this order. A tensor that is absent stays so.
    pub(super) fn select_rows(&mut self, key: &str, rows: &[usize]) -> Result<()> {
        let Some(tensor) = self.0.get(key) else { return Ok(()) };
        let (mut shape, count) = (tensor.shape.to_vec(), self.size(key, 0)?);
        ensure!(rows.iter().all(|&row| row < count), "it has {count} classes, and this dataset {}", rows.len());
        let values: Vec<f32> = self.values(key)?.iter().collect();
        let width = values.len() / count;
        let kept = Vec::from_iter(rows.iter().flat_map(|row| &values[row * width..][..width]).copied());
        shape[0] = rows.len();
        self.0.insert(key.into(), bridge::from_data(TensorData::new(kept, shape), key.into(), None));
        Ok(())
    }

    /// Gives every tensor of `module` its value from here. Tensors that it does not have are ignored.
    pub fn fill<M: Module>(&self, module: M) -> Result<M> {
        let mut filler = Filler { weights: self, trail: Trail::default(), outcome: Ok(()) };
        let module = module.map(&mut filler);
        filler.outcome.map(|()| module)
    }

    fn tensor<const D: usize>(&self, key: &str, mut shape: Vec<usize>, device: &Device) -> Result<Tensor<D>> {
        // burn keeps a linear layer's matrix the other way round.
        let is_matrix = D == 2;
        if is_matrix {
            shape.reverse();
        }
        let found = self.get(key)?.shape.to_vec();
        ensure!(found == shape, "{key} has the shape {found:?}, where {shape:?} would fit");
        let tensor = Tensor::<D>::from_data(self.values(key)?, device);
        Ok(if is_matrix { tensor.swap_dims(0, D - 1) } else { tensor })
    }
}

struct Filler<'a> {
    weights: &'a StateDict,
    trail: Trail,
    outcome: Result<()>,
}

impl ModuleMapper for Filler<'_> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.trail.enter(name, container);
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.trail.exit();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        match self.weights.tensor(&self.trail.path(), param.lazy_shape().to_vec(), &param.lazy_device()) {
            Ok(tensor) => {
                let id = param.id;
                param.transform_for_load(tensor, id)
            }
            Err(error) => {
                if self.outcome.is_ok() {
                    self.outcome = Err(error);
                }
                param
            }
        }
    }
}
