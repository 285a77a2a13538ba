//! Where the Review tab's parts go.

use std::borrow::Cow;

use egui::{CentralPanel, Frame, Panel, Rect, ScrollArea, Ui, UiBuilder};

use super::attention::Pane;
use super::editor::Subject;
use super::viewer::Sight;
use super::{Review, View, audit, card, clip_list, inspector, rally_strip, timeline};
use crate::app::command::Command;
use crate::app::dialogs::Sheet;
use crate::app::theme::{PAD, Palette, ROW, TIGHT};
use crate::app::widgets::{Controls, empty_state, primary};
use crate::dataset::Clip;
use crate::suspect::find_touches;
use crate::workspace::{Want, Workspace};

/// How many frames of the clip on screen come before any other clip's.
const LEAD: usize = 3;
/// How many rows below the cursor are ready to be shown.
const ROWS_AHEAD: usize = 2;

impl Review {
    /// Draws the tab, and gives the place of the frame.
    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) -> Rect {
        let palette = Palette::of(ui);
        let list = Panel::left("clips").frame(palette.panel_frame()).default_size(252.0).size_range(244.0..=360.0);
        let list = list.show(ui, |ui| {
            let foot = Frame::new().inner_margin(egui::Margin { top: PAD as i8, ..Default::default() });
            let foot = Panel::bottom("yield").frame(foot).resizable(false);
            match &self.listing.audit {
                Some(audit) => _ = foot.show(ui, |ui| audit::show(ui, audit)),
                None if workspace.visible_queue().is_some() && self.clip.is_some() => {
                    _ = foot.show(ui, |ui| self.yield_curve.show(ui, workspace))
                }
                None => {}
            }
            clip_list::show(ui, &mut self.listing, (self.clip, matches!(self.view, View::Grid)), workspace, controls)
        });
        if list.inner {
            self.relist(workspace);
        }
        let stage = CentralPanel::default().frame(Frame::new().fill(palette.backdrop));
        let Some(index) = self.clip else {
            let advice = "No line of its annotation files could be read.";
            let why = |ui: &mut Ui| _ = controls.add(ui, primary(ui, "See why"), Command::Show(Sheet::Problems));
            return stage.show(ui, |ui| empty_state(ui, "This dataset has no clips", advice, why)).response.rect;
        };
        let (profile, mut clip) = (workspace.profile(), Cow::Borrowed(&workspace.dataset().clips()[index]));
        match &mut self.view {
            View::Attention(panes) => *panes = self.attention.panes(ui.ctx(), index, workspace),
            View::Editor(editor) => {
                editor.wanted_frame.take().into_iter().for_each(|offset| self.playback.pause_at(offset));
                clip = editor.drafted(index, &workspace.dataset().clips()[index]);
            }
            View::Clip | View::Grid => {}
        }
        let media = self.loader.amended_media(index, &clip);
        let subject = media.as_deref().map(|media| Subject {
            index,
            clip: &clip,
            media,
            offset: self.playback.aim(media),
            profile,
        });
        let side = Panel::right("decision").frame(palette.panel_frame()).exact_size(300.0).resizable(false);
        side.show(ui, |ui| self.side_panel(ui, index, subject, workspace, controls));
        if self.shows_grid() {
            self.follow(workspace);
            let grid = stage.show(ui, |ui| self.grid.show(ui, index, &self.loader, workspace, controls)).response.rect;
            // Notices keep clear of the first heading.
            return grid.with_min_y(grid.top() + ROW + PAD);
        }

        let touches = media.as_ref().map(|media| find_touches(&clip, media)).unwrap_or_default();
        let frame =
            media.as_ref().and_then(|media| self.playback.advance(ui.ctx(), index, media, &self.loader, profile));
        self.load_ahead(index, workspace.labels().len());
        let problems =
            media.iter().flat_map(|media| &media.problems).chain(frame.as_ref().and_then(|frame| frame.as_ref().err()));
        for problem in problems {
            if !self.problems_met.contains(problem) {
                self.problems_met.push(problem.clone());
            }
        }

        Panel::bottom("time").frame(palette.panel_frame()).resizable(false).show(ui, |ui| {
            let shows_attention = matches!(self.view, View::Attention(_));
            timeline::show(ui, media.as_deref(), &touches, &mut self.playback, shows_attention, controls);
            match &self.view {
                View::Attention(panes) if panes.iter().any(Pane::reads_many_frames) => {
                    self.attention.over_time(ui, panes, &mut self.playback)
                }
                _ => rally_strip::show(ui, index, workspace, controls),
            }
        });
        let sight = media.as_deref().zip(self.playback.shown());
        let sight = sight.map(|(media, offset)| Sight { media, touches: &touches, offset, frame });
        let shown = stage.show(ui, |ui| match self.view {
            View::Editor(_) => self.canvas(ui, (index, &clip), sight, controls),
            _ => self.frames(ui, &clip, sight.as_ref(), workspace),
        });
        shown.response.rect
    }

    fn side_panel(
        &mut self,
        ui: &mut Ui,
        clip: usize,
        subject: Option<Subject>,
        workspace: &Workspace,
        controls: &mut Controls,
    ) {
        if self.shows_card() {
            return inspector::show(ui, clip, &mut self.draft, workspace, controls);
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            inspector::headline(ui, clip, workspace);
            match (&mut self.view, subject) {
                (View::Attention(panes), _) => {
                    card::show_in_brief(ui, clip, workspace, controls);
                    self.attention.panel(ui, panes, workspace, controls);
                }
                (View::Editor(editor), Some(subject)) => {
                    ui.scope(|ui| editor.panel(ui, subject, controls));
                    inspector::history(ui, clip, workspace);
                }
                _ => {}
            }
        });
    }

    /// The viewer, with the editor on it.
    fn canvas(&mut self, ui: &mut Ui, (index, clip): (usize, &Clip), sight: Option<Sight>, controls: &mut Controls) {
        let View::Editor(editor) = &mut self.view else { return };
        let Some((drawn, sight)) = self.viewer.picture(ui, clip, sight.as_ref(), editor.takes_pointer(ui)).zip(sight)
        else {
            return;
        };
        // In the key frame it is the annotated boxes that are edited, wherever their tracks are.
        let (mut media, profile) = (sight.media.clone(), controls.profile);
        media.tracks.retain(|_| sight.offset != 0);
        let media = &media;
        let subject = Subject { index, clip, media, offset: sight.offset, profile };
        self.viewer.annotate(&drawn, clip, &Sight { media, touches: &[], ..sight }, None, profile);
        let amendments = editor.canvas(ui, &drawn.1, &drawn.0, subject);
        if !amendments.is_empty() {
            controls.send(Command::Amend(amendments));
        }
    }

    /// The viewer or, to compare two runs, one for each: beside or above each other, whichever makes them larger.
    fn frames(&mut self, ui: &mut Ui, clip: &Clip, sight: Option<&Sight>, workspace: &Workspace) {
        let (whole, panes) = (ui.max_rect(), self.panes().len());
        let halves = match sight.is_some_and(|sight| whole.aspect_ratio() < sight.media.size.x / sight.media.size.y) {
            true => whole.split_top_bottom_at_fraction(0.5),
            false => whole.split_left_right_at_fraction(0.5),
        };
        let places =
            if panes > 1 { vec![halves.0.shrink(TIGHT / 2.0), halves.1.shrink(TIGHT / 2.0)] } else { vec![whole] };
        for (index, place) in places.into_iter().enumerate() {
            let ui = &mut ui.new_child(UiBuilder::new().max_rect(place).id_salt(index));
            let Some((drawn, sight)) = self.viewer.picture(ui, clip, sight, false).zip(sight) else { continue };
            let pointed = self.viewer.annotate(&drawn, clip, sight, self.panes().get(index), workspace.profile());
            self.attention.point_at(pointed);
        }
        if panes > 0 {
            self.attention.settle(ui.ctx());
        }
    }

    /// This clip's frames, and the first frame of each clip that a key could lead to. A fix can
    /// bring the two touches before or after it to the top of the queue.
    fn load_ahead(&self, clip: usize, clips: usize) {
        let frames = |clip: usize| self.loader.media(clip).map(|media| media.frames.clone()).unwrap_or_default();
        let (mut own, playhead) = (frames(clip), self.playback.wanted());
        match self.playback.is_playing {
            true => own.sort_by_key(|&offset| offset < playhead),
            false => own.sort_by_key(|offset| offset.abs_diff(playhead)),
        }
        let mut own = own.into_iter().map(|offset| Want::Frame(clip, offset));
        let rows = self.listing.rows().iter().copied().skip(self.listing.cursor() + 1).take(ROWS_AHEAD);
        let near = [1, -1, 2, -2].map(|by| clip.wrapping_add_signed(by));
        let next = rows.chain(near).filter(|&other| other < clips);
        let starts = next
            .flat_map(|next| [Some(Want::Media(next)), frames(next).first().map(|&first| Want::Frame(next, first))]);
        let mut wanted = vec![Want::Media(clip)];
        wanted.extend(own.by_ref().take(LEAD).chain(starts.flatten()));
        wanted.extend(own);
        self.loader.want(wanted);
    }
}
