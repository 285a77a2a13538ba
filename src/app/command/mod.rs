//! Everything that a user can ask for. Menus, the palette, the key sheet and the keys themselves
//! all come from [`Command::listed`].

mod menus;
mod names;

use std::path::PathBuf;

pub use self::menus::Menu;
use super::dialogs::Sheet;
use super::keymap::Keymap;
use super::pick::Purpose;
use super::review::Order;
use crate::dataset::{Label, PlayerAction, Rule};
use crate::relabel::{ActionId, Amendment};
use crate::train::Request;
use crate::workspace::{Sharing, Theme};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Tab {
    Review,
    Models,
    Results,
    History,
}

/// Drawing collects commands; they are carried out afterwards.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Asks for a file or folder, and then gives [`Command::UsePath`].
    Pick(Purpose),
    /// The same for an export of the named version.
    PickAt(Purpose, String),
    UsePath(Purpose, PathBuf),
    OpenDemo,
    ImportCorrections,
    /// Carries out the import or the bulk fix that is being previewed.
    ConfirmPreview,
    Rename(String),
    Quit,

    Decide(Choice),
    Undo,
    Redo,
    EditNote,
    ChangeRule,
    SetRule(usize, Rule),
    /// In favour of the answer at this place on the dispute's card.
    Settle(usize),
    Edit(Editing),
    Amend(Vec<Amendment>),

    Revert(ActionId),
    Restore(ActionId),
    Tag(String),
    Browse(String),
    GoBack(String),
    /// After the user has seen what that changes.
    ConfirmGoBack(String),
    TrainAt(String),
    ScoreAt(String),
    Assign(Sharing),
    EndAssignment,

    Go(Move),
    Watch(Watch),
    /// To a clip in Review, from anywhere.
    GoTo(usize),
    Search,
    /// Starts an audit: with `true` a new one, else the latest.
    Audit(bool),
    OrderBy(Order),
    /// Lists only these clips in Review, under a title.
    ShowClips(String, Vec<usize>),
    ShowDisputes,
    ShowFilmed,
    SaveFilter(String),
    /// With no clip, like the one on screen.
    FindLike(Option<usize>),
    ToggleGrid,
    CloseGrid,
    ToggleAttention,
    SelectGroup,
    PreviewFix,

    Train,
    CancelTraining,
    Resume(PathBuf, Box<Request>),
    Discard(PathBuf),
    Dequeue(PathBuf),
    ClearFeatures,
    ChooseRun(PathBuf),
    CloseRun(PathBuf),
    SetEvidence(PathBuf, bool),

    KeepRetrained,
    Compare,
    /// Between the chosen run and this one; with none, the one that was chosen before it.
    ShowDisagreements(Option<PathBuf>),

    Toggle(Switch),
    ShowTab(Tab),
    Show(Sheet),
    SetTheme(Theme),
    Rebind(Keymap),
    Tour(Touring),
}

/// The tour's controls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Touring {
    Start,
    Next,
    End,
}

/// A setting that is on or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Switch {
    Blind,
    UpToDate,
    MyShare,
    Editor,
}

/// What the Review tab is being used for. A key may mean something else in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Mode {
    Viewer,
    Grid,
    Editor,
}

/// The editor's controls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Editing {
    Use(Tool),
    Next,
    Previous,
    /// Adds a player or places the ball, without a pointer.
    Place,
    Action(PlayerAction),
    FlipTeam,
    /// Gives the keyboard to the box's or the ball's first number.
    Type,
    Remove,
    Reset,
    Done,
}

/// What the pointer does in the editor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Select,
    Add,
    Ball,
}

/// An answer for the clip on screen. Each moves on to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Label(Label),
    /// Takes the queue's suggestion.
    Accept,
    Confirm,
    FlipSide,
    Unsure,
    Exclude,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Next,
    Previous,
    NextUnreviewed,
    NextTouch,
    PreviousTouch,
    /// To a row of the list.
    Row(usize),
    /// To a clip, by its index, wherever it is.
    Clip(usize),
}

/// The viewer's controls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Watch {
    PlayOrPause,
    StepBack,
    StepForward,
    KeyFrame,
    Speed,
    Loop,
    ZoomIn,
    ZoomOut,
    Fit,
    Boxes,
    Ball,
}

impl Command {
    /// Whether it can be on offer while the Review tab is in this mode.
    pub fn suits(&self, mode: Mode) -> bool {
        match self {
            Self::Decide(Choice::Accept) | Self::Tour(Touring::End) => mode == Mode::Viewer,
            Self::Decide(_) | Self::Settle(_) | Self::EditNote | Self::ChangeRule => mode != Mode::Editor,
            Self::Watch(Watch::Boxes | Watch::Ball) => mode != Mode::Editor,
            Self::SelectGroup | Self::PreviewFix | Self::CloseGrid => mode == Mode::Grid,
            Self::Edit(_) => mode == Mode::Editor,
            _ => true,
        }
    }

    /// Whether holding its key repeats it. A key that is held too long must not label many clips.
    pub fn repeats(&self) -> bool {
        match self {
            Self::Go(_) | Self::Edit(Editing::Next | Editing::Previous) => true,
            Self::Watch(Watch::StepBack | Watch::StepForward | Watch::ZoomIn | Watch::ZoomOut) => true,
            // Their keys may need Shift. If that is let go first, egui takes the key to be held for good.
            Self::Show(Sheet::Keys) | Self::Search => true,
            _ => false,
        }
    }
}
