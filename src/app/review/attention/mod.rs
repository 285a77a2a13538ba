//! The Review tab's attention view: the chosen run's weights on the playing clip, and a second run's beside them.

mod heat;
mod marks;
mod over_time;
mod panel;

use std::path::PathBuf;
use std::sync::Arc;

pub use self::heat::install;
use crate::app::widgets::sentence;
use crate::attention::{Explanation, Lens, Map, Panel};
use crate::train::{Run, RunInfo};
use crate::workspace::{Insight, Workspace};

#[derive(Default)]
pub struct AttentionView {
    /// With none, or where a run lacks it, that run's first.
    lens: Option<Lens>,
    /// The run to compare with.
    pub other: Option<PathBuf>,
    insights: Vec<Insight>,
    /// The number of the player under the pointer, in the last frame and in this one.
    /// Their box, bar and line all light up.
    pointed: Option<usize>,
    pointing: Option<usize>,
}

/// What one run has to say about the clip on screen.
pub struct Pane {
    pub info: RunInfo,
    /// Or what to say in its place.
    pub explanation: Result<Arc<Explanation>, String>,
    lens: Option<Lens>,
    pointed: Option<usize>,
}

impl Pane {
    /// It goes by the recipe, so that the layout stays as it is from clip to clip.
    pub fn reads_many_frames(&self) -> bool {
        self.info
            .request
            .as_ref()
            .is_some_and(|request| request.config.test_frames.is_some_and(|[first, last]| first < last))
    }

    pub fn shown(&self) -> Option<(&Explanation, &Map)> {
        let explanation = self.explanation.as_ref().ok()?;
        Some((explanation, explanation.map(self.lens)?))
    }

    pub fn for_picture(&self) -> Option<Panel> {
        let explanation = self.explanation.clone().ok()?;
        Some(Panel { run: self.info.name.clone(), map: explanation.map(self.lens)?.clone(), explanation })
    }
}

impl AttentionView {
    /// The chosen run's pane, and the other's. Call it once a frame.
    pub fn panes(&mut self, ctx: &egui::Context, clip: usize, workspace: &Workspace) -> Vec<Pane> {
        self.pointed = self.pointing.take();
        let mut open = workspace.runs().iter().map(|open| &open.run);
        let runs = Vec::from_iter(
            open.next_back().into_iter().chain(open.filter(|run| Some(&run.folder) == self.other.as_ref())),
        );
        let mut earlier = std::mem::take(&mut self.insights);
        let kept = |run: &&Run| {
            earlier
                .extract_if(.., |insight| insight.is_for(run, workspace))
                .next()
                .unwrap_or_else(|| Insight::new(run, workspace))
        };
        self.insights = runs.iter().map(kept).collect();
        let panes = runs.iter().zip(&mut self.insights).map(|(run, insight)| {
            let explanation = match insight.of(clip, workspace).look() {
                Ok(Ok(explanation)) => {
                    explanation.clone().ok_or("This run reads pixels, and this clip has no frames.".into())
                }
                Ok(Err(error)) => Err(sentence(error)),
                Err(progress) => {
                    ctx.request_repaint_after_secs(0.25);
                    Err(format!("{}…", progress.stage()))
                }
            };
            Pane { info: run.info.clone(), explanation, lens: self.lens, pointed: self.pointed }
        });
        panes.collect()
    }

    /// Says that the pointer is on this player, if it is on one.
    pub fn point_at(&mut self, player: Option<usize>) {
        self.pointing = player.or(self.pointing);
    }

    /// Call it after drawing, so that the highlight follows the pointer at once.
    pub fn settle(&self, ctx: &egui::Context) {
        if self.pointing != self.pointed {
            ctx.request_repaint();
        }
    }
}
