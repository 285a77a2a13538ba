//! Running a peer, and telling it what to work on.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use serde_json::{Value, json};
use sideout::dataset::Dataset;
use sideout::model::{Scene, balancing_weights};
use sideout::progress::Progress;
use sideout::train::{Config, Predictor, Run, Take, fetch_weights};

use crate::ground::Ground;

/// Runs a script of `benches/peers/`, and gives its answer.
pub fn ask(ground: &Ground, script: &str, job: &Value) -> Result<Value> {
    let file = ground.folder.join("job.json");
    sideout::files::write_whole(&file, &serde_json::to_vec(job)?)?;
    let mut python = Command::new(&ground.python);
    python.arg("-B").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peers").join(script)).arg(file);
    let output = python.env("FIFTYONE_DO_NOT_TRACK", "true").stderr(Stdio::inherit()).output()?;
    ensure!(
        output.status.success(),
        "{script} failed; --python names a Python that has benches/peers/requirements.txt"
    );
    Ok(serde_json::from_str(String::from_utf8(output.stdout)?.lines().last().unwrap_or_default())?)
}

pub fn number(value: &Value) -> Result<f64> {
    value.as_f64().with_context(|| format!("the peer gave {value} for a number"))
}

pub fn seconds(value: &Value) -> Result<Duration> {
    number(value).map(Duration::from_secs_f64)
}

/// A recipe, and all that it reads of each clip but the pixels.
pub fn job(ground: &Ground, dataset: &Dataset, config: &Config, run: Option<&Run>) -> Result<Value> {
    let (profile, takes) = (dataset.profile(), Take::all(dataset, config, &Progress::default())?);
    let clip = |(clip, take): (usize, &Take)| {
        let frames = take.shots.iter().map(|shot| {
            let players = shot.scene.players.iter();
            json!({
                "file": dataset.layout().frame_file(take.clip, shot.offset),
                "boxes": Vec::from_iter(players.clone().map(|player| [player.bounds.min.to_array(), player.bounds.size.to_array()].concat())),
                "actions": Vec::from_iter(players.map(|player| player.action.index())),
            })
        });
        let touches = [Some(clip), dataset.previous_touch(clip), dataset.previous_touch(clip + 1).map(|_| clip + 1)];
        json!({
            "split": dataset.split(clip),
            "labels": touches.map(|touch| Some(dataset.clips()[touch?].label.index())),
            "size": take.shots[0].scene.size.to_array(),
            "frames": Vec::from_iter(frames),
            "prediction": run.and_then(|run| run.predictions.row(clip)),
        })
    };
    let mut loss = config.loss(profile).map_err(Error::msg)?;
    if config.balance_classes == Some(true) {
        let (mut labels, mut actions) = (vec![0.0; profile.labels().len()], vec![0.0; profile.actions().len()]);
        for clip in dataset.clips_in(sideout::dataset::Split::Train).map(|clip| &dataset.clips()[clip]) {
            labels[clip.label.index()] += 1.0;
            clip.players.iter().for_each(|player| actions[player.action.index()] += 1.0);
        }
        (loss.group_classes, loss.action_classes) = (balancing_weights(&labels), balancing_weights(&actions));
    }
    Ok(json!({
        "gpu": ground.is_on_gpu,
        "recipe": config,
        "stages": config.stages(),
        "clips": Vec::from_iter(takes.iter().enumerate().map(clip)),
        "features": [],
        "backbone": config.pixels().map(|backbone| weights(backbone.name)).transpose()?,
        "weights": run.map(|run| run.folder.join("weights.safetensors")),
        "tables": {
            "group": loss.group_classes,
            "actions": loss.action_classes,
            "mirror": Vec::from_iter(profile.labels().map(|label| profile.mirror(label).index())),
            "side": Vec::from_iter(profile.labels().map(|label| profile.class(label).side.map(|side| side as usize))),
            "play": Vec::from_iter(profile.labels().map(|label| profile.play(label).index())),
        },
    }))
}

/// The file of a backbone's ImageNet weights.
pub fn weights(name: impl std::fmt::Display) -> Result<std::path::PathBuf> {
    fetch_weights(&format!("timm/{name}.tv_in1k"), &Progress::default())
}

/// Writes the features that a predictor reads as plain numbers: a file, and another for the mirror images.
pub fn share_features(ground: &Ground, predictor: &Predictor, takes: &[Take]) -> Result<Value> {
    let mut sides = [Vec::new(), Vec::new()];
    for viewing in takes.iter().map(|take| predictor.viewing(take)) {
        let viewing = viewing?;
        for (bytes, scenes) in sides.iter_mut().zip([viewing.plain, viewing.mirrored]) {
            let players = scenes.iter().flat_map(|scene: &Scene| &scene.players);
            bytes.extend(players.flat_map(|player| &player.features).flat_map(|value| value.to_le_bytes()));
        }
    }
    let write = |(side, bytes): (usize, &Vec<u8>)| {
        let file = ground.folder.join(format!("features-{side}.f32"));
        fs::write(&file, bytes).map(|()| file)
    };
    let files = sides.iter().filter(|bytes| !bytes.is_empty()).enumerate().map(write);
    Ok(json!(files.collect::<Result<Vec<_>, _>>()?))
}
