//! Giving scenes their pixels.

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::cache::FeatureCache;
use super::frames::FrameLoader;
use super::resident::ResidentFeatures;
use super::takes::Take;
use crate::model::Scene;

/// Where a model's pixels come from.
#[derive(Clone, Copy)]
pub enum Feed<'a> {
    /// It reads none.
    Boxes,
    /// The dataset's frames, for its own backbone.
    Frames(&'a FrameLoader<'a>),
    /// A frozen backbone's features, from disk.
    Features(&'a FeatureCache),
    /// The same, from a GPU's memory.
    Resident(&'a ResidentFeatures),
}

/// One of a take's shots, perhaps in a mirror.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub take: &'a Take,
    pub shot: usize,
    pub mirrored: bool,
}

impl<'a> View<'a> {
    pub fn all(take: &'a Take, mirrored: bool) -> impl Iterator<Item = Self> {
        (0..take.shots.len()).map(move |shot| Self { take, shot, mirrored })
    }

    /// The scene without its pixels.
    pub fn boxes(self) -> Scene {
        let scene = &self.take.shots[self.shot].scene;
        if self.mirrored { scene.mirrored() } else { scene.clone() }
    }
}

/// A clip's index for its plain self, and again for its mirror image if that is wanted.
pub fn with_mirror_image(clip: usize, is_wanted: bool) -> impl Iterator<Item = (usize, bool)> {
    [(clip, false)].into_iter().chain(is_wanted.then_some((clip, true)))
}

impl Feed<'_> {
    /// Gives each view's [`View::boxes`] their pixels.
    pub fn dress(self, scenes: &mut [Scene], views: &[View]) -> Result<()> {
        match self {
            Self::Boxes => Ok(()),
            Self::Frames(loader) => Ok(scenes.par_iter_mut().zip(views).try_for_each(|(scene, view)| {
                loader.attach_pictures(view.take, &view.take.shots[view.shot], view.mirrored, scene)
            })?),
            Self::Features(cache) => {
                scenes.iter_mut().zip(views).try_for_each(|(scene, &view)| cache.read(view, scene))
            }
            Self::Resident(features) => scenes.iter_mut().zip(views).try_for_each(|(scene, &view)| {
                let rows = features
                    .find_rows(view)
                    .with_context(|| format!("the GPU has no features of clip {}", view.take.clip))?;
                scene.feature_rows = Some(rows);
                Ok(())
            }),
        }
    }

    pub fn scenes(self, views: &[View]) -> Result<Vec<Scene>> {
        let mut scenes = Vec::from_iter(views.iter().map(|view| view.boxes()));
        self.dress(&mut scenes, views).map(|()| scenes)
    }
}
