//! The Review tab: the list, the viewer with its timeline and rally, and the decision panel.

mod alike;
mod attention;
mod audit;
mod card;
mod clip_list;
mod dispute;
mod editor;
mod grid;
mod inspector;
mod layout;
mod listing;
mod moving;
mod playback;
mod rally_strip;
mod selection;
mod timeline;
mod viewer;
mod yield_curve;

use std::path::PathBuf;

use egui::text::{CCursor, CCursorRange};
use egui::{ColorImage, Context, Id};

use self::alike::{Finder, Lookalikes};
pub use self::attention::install as install_shaders;
use self::attention::{AttentionView, Pane};
use self::editor::{Editor, Subject};
use self::grid::Grid;
pub use self::listing::Order;
use self::listing::{Filter, Listing};
use self::playback::Playback;
use self::selection::Selection;
use self::viewer::Viewer;
use self::yield_curve::YieldCurve;
use super::command::{Editing, Mode, Watch};
use crate::files::Problem;
use crate::relabel::{Amendment, Status};
use crate::report::Audit;
use crate::train::Run;
use crate::workspace::{Bookmark, FRAME_CACHE_BYTES, Workspace};

type Loader = crate::workspace::Loader<ColorImage>;
type Frame = crate::workspace::Frame<ColorImage>;

/// What the middle of the tab shows.
enum View {
    Clip,
    Grid,
    /// With the panes as last drawn.
    Attention(Vec<Pane>),
    Editor(Editor),
}

pub struct Review {
    listing: Listing,
    /// The clip on screen. It is the listing's, unless the user has stepped aside to a neighbour.
    clip: Option<usize>,
    playback: Playback,
    viewer: Viewer,
    grid: Grid,
    view: View,
    pub finder: Finder,
    attention: AttentionView,
    yield_curve: YieldCurve,
    loader: Loader,
    /// The note as it is being typed, and its clip.
    draft: Option<(usize, String)>,
    problems_met: Vec<Problem>,
}

fn note_id() -> Id {
    Id::unique("note")
}

fn search_id() -> Id {
    Id::unique("search")
}

/// Gives a text field the keyboard at once, so that nothing typed next can fire a shortcut.
/// What is typed replaces the first `replaced` characters, or else goes at the end.
fn focus_text(ctx: &Context, id: Id, replaced: usize) {
    let mut state = egui::text_edit::TextEditState::default();
    state.cursor.set_char_range((replaced > 0).then(|| CCursorRange::two(CCursor::new(0), CCursor::new(replaced))));
    state.store(ctx, id);
    ctx.memory_mut(|memory| memory.request_focus(id));
}

impl Review {
    pub fn new(workspace: &Workspace, bookmark: &Bookmark) -> std::io::Result<Self> {
        let clip = bookmark.clip.and_then(|id| workspace.dataset().index_of(id));
        let listing = Listing::new(workspace, bookmark, clip);
        Ok(Self {
            clip: clip.or(listing.current()),
            listing,
            playback: Playback::default(),
            viewer: Viewer::default(),
            grid: Grid::default(),
            view: View::Clip,
            finder: Finder::default(),
            attention: AttentionView::default(),
            yield_curve: YieldCurve::default(),
            loader: Loader::new(workspace.dataset(), FRAME_CACHE_BYTES, &workspace.options().waker, |image| {
                ColorImage::from_rgba_premultiplied([image.width() as usize, image.height() as usize], &image)
            })?,
            draft: None,
            problems_met: Vec::new(),
        })
    }

    pub fn clip(&self) -> Option<usize> {
        self.clip
    }

    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    pub fn mode(&self) -> Mode {
        match self.view {
            View::Clip | View::Attention(_) => Mode::Viewer,
            View::Grid => Mode::Grid,
            View::Editor(_) => Mode::Editor,
        }
    }

    fn shows_grid(&self) -> bool {
        self.mode() == Mode::Grid
    }

    /// Whether the card with the suggestion or the dispute is on screen.
    pub fn shows_card(&self) -> bool {
        matches!(self.view, View::Clip | View::Grid)
    }

    pub fn panes(&self) -> &[Pane] {
        if let View::Attention(panes) = &self.view { panes } else { &[] }
    }

    pub fn show_viewer(&mut self) {
        self.view = View::Clip;
    }

    pub fn set_order(&mut self, order: Order, workspace: &Workspace) {
        self.listing.order = order;
        self.relist(workspace);
    }

    /// Lists only these clips, under a title that says which they are.
    pub fn list_only(&mut self, title: String, clips: Vec<usize>, workspace: &Workspace) {
        self.list(Filter { only: Some((title, clips)), ..Filter::default() }, workspace);
    }

    /// Shows the chosen run's attention beside that of the run in this folder.
    pub fn compare_attention(&mut self, other: PathBuf) {
        (self.view, self.attention.other) = (View::Attention(Vec::new()), Some(other));
    }

    pub fn list_disputes(&mut self, workspace: &Workspace) {
        self.list(Filter { status: Some(Status::Disputed), ..Filter::default() }, workspace);
    }

    pub fn toggle_share(&mut self, workspace: &Workspace) {
        self.listing.filter.is_mine ^= true;
        self.relist(workspace);
    }

    pub fn save_filter(&mut self, name: String, workspace: &Workspace) {
        self.listing.saved.insert(name, self.listing.to_saved(workspace.profile()));
    }

    fn list(&mut self, filter: Filter, workspace: &Workspace) {
        self.leave(&[Mode::Grid, Mode::Editor]);
        self.listing.filter = filter;
        self.listing.rebuild(workspace, None);
        self.open(self.listing.current());
    }

    /// Lists the clips of an audit, from its first that has no answer.
    pub fn start_audit(&mut self, number: u32, workspace: &Workspace) {
        self.listing.audit = Some(Audit::new(number, workspace.dataset(), workspace.journal(), workspace.labels()));
        self.relist(workspace);
    }

    pub fn audit(&self) -> Option<&Audit> {
        self.listing.audit.as_ref()
    }

    /// The number of the audit, if it is that which has led to this clip.
    pub fn audit_of(&self, clip: usize) -> Option<u32> {
        self.audit().filter(|_| self.listing.current() == Some(clip)).map(|audit| audit.number)
    }

    /// Leaves the views that show what the queue or a model thinks.
    pub fn hide_hints(&mut self, workspace: &Workspace) {
        self.leave(&[Mode::Grid, Mode::Viewer]);
        if self.listing.filter.only.take().is_some() {
            self.relist(workspace);
        }
    }

    /// Whether a run's attention and prediction are on screen.
    pub fn explains(&self, run: &Run) -> bool {
        self.panes().iter().any(|pane| pane.info.id == run.info.id)
    }

    /// The grid's selection, while the grid is shown.
    pub fn selection(&self) -> Option<&Selection> {
        self.shows_grid().then_some(&self.grid.selection)
    }

    pub fn toggle_grid(&mut self, workspace: &Workspace) {
        self.view = if self.shows_grid() { View::Clip } else { View::Grid };
        self.grid.selection.set_lookalikes(None);
        self.follow(workspace);
        self.playback.restart();
        self.step_in_grid(|grid, clip| grid.selection.beside(clip, 0));
    }

    pub fn toggle_attention(&mut self) {
        self.view = if let View::Attention(_) = self.view { View::Clip } else { View::Attention(Vec::new()) };
    }

    pub fn show_lookalikes(&mut self, lookalikes: Lookalikes, workspace: &Workspace) {
        self.view = View::Grid;
        self.open(Some(lookalikes.of));
        self.grid.selection.set_lookalikes(Some(lookalikes));
        self.grid.needs_scroll = true;
        self.follow(workspace);
    }

    pub fn toggle_editor(&mut self) {
        if self.mode() == Mode::Editor {
            self.view = View::Clip;
        } else {
            self.view = View::Editor(Editor::default());
            self.viewer.show_all();
            self.playback.pause_at(0);
        }
    }

    pub fn can_edit(&self, control: Editing, workspace: &Workspace) -> bool {
        let (View::Editor(editor), Some(clip)) = (&self.view, self.clip) else { return false };
        editor.allows(control, &workspace.dataset().clips()[clip], workspace.profile())
    }

    /// Works one of the editor's controls, and gives what is to be recorded.
    pub fn edit(&mut self, control: Editing, workspace: &Workspace) -> Vec<Amendment> {
        let (View::Editor(editor), Some(index)) = (&mut self.view, self.clip) else { return Vec::new() };
        if control == Editing::Reset {
            // The journal's edits, as the clip has dropped those about a player who was removed.
            let parts = workspace.labels()[index].amendments.keys().cloned();
            return parts.map(|part| Amendment { clip: index, part, value: None }).collect();
        }
        let (clip, profile) = (&workspace.dataset().clips()[index], workspace.profile());
        let Some(media) = self.loader.amended_media(index, clip) else { return Vec::new() };
        editor.run(control, Subject { index, clip, media: &media, offset: self.playback.aim(&media), profile })
    }

    /// The edit that is being dragged or typed, which thereby ends.
    pub fn take_edit(&mut self) -> Vec<Amendment> {
        if let View::Editor(editor) = &mut self.view { editor.finish() } else { Vec::new() }
    }

    /// Goes back to the plain viewer from any of these modes.
    fn leave(&mut self, modes: &[Mode]) {
        if modes.contains(&self.mode()) {
            self.show_viewer();
        }
    }

    /// The chosen run's pane, if it is on screen with its weights.
    pub fn select_group(&mut self) {
        self.clip.into_iter().for_each(|clip| self.grid.selection.toggle_group_of(clip));
    }

    pub fn frame_on_screen(&self) -> Option<i32> {
        self.playback.shown()
    }

    /// What was wrong with the frames, tracks and ball files that have been shown.
    pub fn problems_met(&self) -> &[Problem] {
        &self.problems_met
    }

    /// Keeps the rows below the cursor up to date with the labels.
    pub fn follow(&mut self, workspace: &Workspace) {
        self.listing.follow(workspace);
        if self.shows_grid() {
            self.grid.selection.follow(&self.listing, workspace);
        }
    }

    /// Makes the whole list anew, and shows the clip at its cursor.
    pub fn relist(&mut self, workspace: &Workspace) {
        self.listing.rebuild(workspace, self.clip);
        self.grid.needs_scroll = true;
        self.open(self.listing.current().or(self.clip));
    }

    pub fn watch(&mut self, control: Watch) {
        match control {
            _ if !self.shows_grid() => {
                self.playback.control(control);
                self.viewer.control(control);
            }
            Watch::PlayOrPause => self.clip.into_iter().for_each(|clip| self.grid.selection.toggle(clip)),
            Watch::StepBack => self.step_in_grid(|grid, clip| grid.selection.beside(clip, -1)),
            Watch::StepForward => self.step_in_grid(|grid, clip| grid.selection.beside(clip, 1)),
            _ => {}
        }
    }

    pub fn edit_note(&mut self, ctx: &Context) {
        self.leave(&[Mode::Viewer]);
        focus_text(ctx, note_id(), 0);
    }

    pub fn search(&self, ctx: &Context) {
        focus_text(ctx, search_id(), self.listing.filter.search.chars().count());
    }

    pub fn is_typing_note(&self, ctx: &Context) -> bool {
        ctx.memory(|memory| memory.has_focus(note_id()))
    }

    pub fn take_note(&mut self) -> Option<(usize, String)> {
        self.draft.take().map(|(clip, text)| (clip, text.trim().to_owned()))
    }
}
