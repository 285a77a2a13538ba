//! A history as a TensorBoard event file.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use prost::Message;

use super::history::{Epoch, History};
use crate::files::Problem;

/// Within a run's folder.
pub const FOLDER: &str = "tensorboard";

/// The fields of TensorFlow's `Event` that scalars need.
#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

/// Brings a run's event file up to date. Its start stays as it is, and it is not replaced,
/// so a TensorBoard that has it open reads on.
pub fn write_events(run: &Path, history: &History) -> Result<(), Problem> {
    let header = Event { file_version: Some("brain.Event:2".into()), ..Event::default() };
    let epochs = history.stages().flat_map(|epochs| epochs.iter().zip(1..)).map(|(epoch, step)| event(epoch, step));
    let bytes = Vec::from_iter([header].into_iter().chain(epochs).flat_map(|event| record(&event.encode_to_vec())));
    let path = run.join(FOLDER).join("events.out.tfevents.sideout");
    let write = || {
        fs::create_dir_all(run.join(FOLDER))?;
        let mut file = File::options().write(true).create(true).truncate(false).open(&path)?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    };
    write().map_err(|error| Problem::new(&path, error))
}

fn event(epoch: &Epoch, step: i64) -> Event {
    let scalars =
        [("loss", Some(epoch.loss)), ("val_accuracy", epoch.val_accuracy), ("val_macro_f1", epoch.val_macro_f1)];
    let scalar = |(name, value): (&str, Option<f64>)| {
        Some(Scalar { tag: format!("{}/{name}", epoch.stage), value: Some(value? as f32) })
    };
    let summary = Some(Summary { values: scalars.into_iter().filter_map(scalar).collect() });
    Event { wall_time: epoch.ended.as_duration().as_secs_f64(), step, file_version: None, summary }
}

/// A TFRecord: the length and the data, each followed by its masked checksum.
fn record(data: &[u8]) -> Vec<u8> {
    let checksum = |bytes: &[u8]| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xA282_EAD8).to_le_bytes();
    let length = (data.len() as u64).to_le_bytes();
    [&length[..], &checksum(&length), data, &checksum(data)].concat()
}
