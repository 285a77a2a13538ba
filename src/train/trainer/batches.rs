//! Draws and augments the clips of each training step.

use anyhow::Result;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::Lesson;
use crate::model::{Encoded, Model, Scene, Target};
use crate::train::input::{Example, Take, View, jitter_boxes, jitter_colours};
use crate::train::recipe::Config;

/// The clips of one step, on the host.
pub struct StepInputs {
    pub scenes: Vec<Scene>,
    pub encoded: Vec<Encoded>,
    /// One for each clip, which may have several scenes.
    pub targets: Vec<Target>,
    pub dropout_seed: Option<u64>,
}

impl StepInputs {
    /// Only the sizes of `model` are read, not its weights.
    pub fn load(examples: &[&Example], model: &impl Model, lesson: &Lesson, rng: &mut ChaCha8Rng) -> Result<Self> {
        let Lesson { config, profile, feed, .. } = lesson;
        let mut views = Vec::new();
        let mut scenes = Vec::new();
        for example in examples {
            for view in draw_views(example.take, config, rng) {
                let mut scene = view.boxes();
                if let Some(strength) = config.jitter.filter(|&strength| strength > 0.0) {
                    jitter_boxes(&mut scene, strength, rng);
                }
                views.push(view);
                scenes.push(scene);
            }
        }
        feed.dress(&mut scenes, &views)?;
        if let Some(strengths) = config.colour_jitter {
            jitter_colours(&mut scenes, strengths, rng);
        }
        let encoded = Vec::from_iter(scenes.iter().map(|scene| model.encode(scene)));
        let key_scenes = (model.frames() / 2..).step_by(model.frames());
        let build_target = |(example, scene): (&&Example, usize)| {
            example.target(&scenes[scene], &encoded[scene].slots, views[scene].mirrored, profile)
        };
        let targets = examples.iter().zip(key_scenes).map(build_target).collect();
        Ok(Self { scenes, encoded, targets, dropout_seed: config.backbone.as_ref().map(|_| rng.random()) })
    }
}

/// Draws which of a take's frames a step reads, and whether mirrored.
fn draw_views<'a>(take: &'a Take, config: &Config, rng: &mut ChaCha8Rng) -> Vec<View<'a>> {
    let mirrored = config.mirror == Some(true) && rng.random();
    let Some([first, last]) = config.train_frames else { return View::all(take, mirrored).collect() };
    let start = take.shots.partition_point(|shot| shot.offset < first).min(take.shots.len() - 1);
    let end = take.shots.partition_point(|shot| shot.offset <= last);
    vec![View { take, shot: if end > start + 1 { rng.random_range(start..end) } else { start }, mirrored }]
}
