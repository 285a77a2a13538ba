//! The journal of decisions, and the labels that follow from it at any version; import and export.
//!
//! A person's [`Intent`] becomes a [`Decision`] inside an [`Action`]. A [`Folder`] appends it to
//! the annotator's file and reads everyone's back as [`News`]; the [`Journal`] gathers them, and
//! [`Labels`] says what now holds for each clip.

mod action;
mod assignment;
mod belonging;
mod decide;
mod describe;
mod diff;
mod export;
mod folder;
mod format;
mod import;
mod independence;
mod journal;
mod labels;
mod output;
mod reader;
mod resolve;
mod search;
mod source;
mod version;

pub use self::action::{Action, ActionId, Decision, Deed, Edit, EventId, Origin, Shown, Tag, Verdict, VideoDigest};
pub use self::assignment::Assignment;
pub use self::belonging::Belonging;
pub use self::decide::{Amendment, Intent, MAX_NOTE_CHARS, NoteTooLong, decide, edit};
pub use self::diff::{Changed, Diff, way_back};
pub use self::export::{players_csv, to_csv, write_annotations, write_csv, write_players};
pub use self::folder::{Annotator, AppendError, Folder, Precondition};
pub use self::import::ImportPlan;
pub use self::journal::{Entry, Journal, Touched};
pub use self::labels::{ClipState, Labels, Status};
pub use self::output::{check_destination, check_not_input, write_output};
pub use self::reader::News;
pub use self::search::{ActionFilter, ActionKind};
pub use self::source::{BadSource, Claim, Source};
pub use self::version::{CURRENT, ORIGINAL, Version, VersionError};
