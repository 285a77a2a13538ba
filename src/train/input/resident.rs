//! A training set's cached features, kept in a GPU's memory so that a step uploads only row indices.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use burn::tensor::{DType, Device, Tensor, TensorData};
use half::f16;
use rayon::prelude::*;

use super::cache::FeatureCache;
use super::feed::View;
use super::takes::Take;
use crate::gpu::query_buffer_limit;
use crate::model::FeatureRows;

/// The features of some takes, as one table on a GPU.
pub struct ResidentFeatures {
    table: Arc<Tensor<2>>,
    /// By a take's key, and whether it is mirrored.
    first_rows: HashMap<(String, bool), usize>,
}

impl ResidentFeatures {
    /// Uploads the features of `takes`, each plain or mirrored. Returns `None` if the GPU has no room for them.
    pub fn upload(cache: &FeatureCache, takes: &[(&Take, bool)], device: &Device) -> Result<Option<Self>> {
        let width = cache.backbone.channels();
        let mut first_rows = HashMap::new();
        // The first row is the zeros of an empty slot.
        let mut row_count = 1;
        for &(take, is_mirrored) in takes {
            first_rows.insert((take.key.clone(), is_mirrored), row_count);
            row_count += take.count_boxes_before(take.shots.len());
        }
        let byte_count = (row_count * width * size_of::<f16>()) as u64;
        if !device.supports_dtype(DType::F16) || byte_count > query_buffer_limit(device) {
            return Ok(None);
        }

        let mut values = vec![f16::ZERO; row_count * width];
        let mut remainder = &mut values[width..];
        let mut split_off = |take: &Take| remainder.split_off_mut(..take.count_boxes_before(take.shots.len()) * width);
        let parts =
            Vec::from_iter(takes.iter().filter_map(|&(take, is_mirrored)| Some((take, is_mirrored, split_off(take)?))));
        parts
            .into_par_iter()
            .try_for_each(|(take, mirrored, part)| cache.read_values(View { take, shot: 0, mirrored }, part))?;
        let table = Tensor::from_data(TensorData::new(values, [row_count, width]), (device, DType::F16));
        Ok(Some(Self { table: Arc::new(table), first_rows }))
    }

    /// The rows of a view's players, if its take was uploaded.
    pub(super) fn find_rows(&self, view: View) -> Option<FeatureRows> {
        let first_row = self.first_rows.get(&(view.take.key.clone(), view.mirrored))?;
        Some(FeatureRows { table: self.table.clone(), first_row: first_row + view.take.count_boxes_before(view.shot) })
    }
}
