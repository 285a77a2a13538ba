//! Asking for a file or a folder.

use std::path::PathBuf;
use std::pin::Pin;
use std::time::{Duration, Instant};

use rfd::{AsyncFileDialog, FileHandle};

use crate::workspace::{Job, Waker};

/// What a path is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    OpenDataset,
    ImportFolder,
    ImportCsv,
    ExportCsv,
    ExportAnnotations,
    ExportPlayers,
    ExportRelease,
    OpenRun,
    OpenCheckpoint,
    ExportPicture,
    ExportReport,
    ExportTable,
    ImportPredictions,
    RelabelFolder,
}

pub enum Picked {
    Path(Purpose, PathBuf),
    Cancelled,
    /// The desktop has no file dialog, so the path has to be typed.
    NoDialog(Purpose),
}

impl Purpose {
    /// Those that can be of any version.
    pub const EXPORTS_OF_LABELS: [Self; 4] =
        [Self::ExportCsv, Self::ExportAnnotations, Self::ExportPlayers, Self::ExportRelease];

    pub fn title(self) -> &'static str {
        match self {
            Self::OpenDataset => "Open a dataset",
            Self::ImportFolder => "Import a corrected folder",
            Self::ImportCsv => "Import a CSV",
            Self::ExportCsv => "Export a CSV",
            Self::ExportAnnotations => "Export annotation files",
            Self::ExportPlayers => "Export a CSV of players",
            Self::ExportRelease => "Export a release",
            Self::OpenRun => "Open a run",
            Self::OpenCheckpoint => "Open a PyTorch checkpoint",
            Self::ExportPicture => "Export the attention as a picture",
            Self::ExportReport => "Export the report",
            Self::ExportTable => "Export the table",
            Self::ImportPredictions => "Import a model's predictions",
            Self::RelabelFolder => "Keep relabel files elsewhere",
        }
    }

    /// What to type where there is no file dialog.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::OpenDataset => "The folder that holds the videos, directly or in videos/.",
            Self::ImportFolder => "A folder with an annotations_corrected.txt for each video.",
            Self::ImportCsv => "A CSV file with the columns video, clip and label.",
            Self::ExportCsv | Self::ExportPlayers => "The file to write. One that is already there is replaced.",
            Self::ExportAnnotations => "The folder that is to get an annotations_corrected.txt for each video.",
            Self::ExportRelease => "A new or empty folder, for the CSVs, the annotation files and a summary.",
            Self::OpenRun => "A folder that training made.",
            Self::OpenCheckpoint => "The weights of a DECOMPL or a baseline. No code in it is run.",
            Self::ExportPicture => "The file to write, ending in .png or .svg.",
            Self::ExportReport => "The folder that is to get the scores, the probabilities and the four plots.",
            Self::ExportTable => "The file to write, ending in .md, .csv or .tex.",
            Self::ImportPredictions => "A CSV file with the columns video and clip, and a probability for each label.",
            Self::RelabelFolder => "The folder for this dataset's decisions. Those made so far are copied there.",
        }
    }

    /// Shows the desktop's own dialog, while the window goes on drawing.
    pub fn ask(self, waker: &Waker) -> Job<Picked> {
        // rfd gives the same answer for "cancelled" and "could not be shown". Nobody cancels this fast.
        const TOO_QUICK: Duration = Duration::from_millis(500);
        let started = Instant::now();
        let dialog = AsyncFileDialog::new().set_title(self.title());
        let answer: Pin<Box<dyn Future<Output = Option<FileHandle>> + Send>> = match self {
            Self::ImportCsv | Self::ImportPredictions => {
                Box::pin(dialog.add_filter("CSV", &["csv", "tsv", "txt"]).pick_file())
            }
            Self::ExportCsv => Box::pin(dialog.set_file_name("labels.csv").save_file()),
            Self::ExportPlayers => Box::pin(dialog.set_file_name("players.csv").save_file()),
            Self::ExportTable => Box::pin(dialog.set_file_name("comparison.md").save_file()),
            Self::OpenCheckpoint => Box::pin(dialog.pick_file()),
            Self::ExportPicture => Box::pin(dialog.set_file_name("attention.png").save_file()),
            _ => Box::pin(dialog.pick_folder()),
        };
        Job::spawn("Waiting for the file dialog", waker, move |_| {
            Ok(match pollster::block_on(answer) {
                Some(file) => Picked::Path(self, file.path().to_owned()),
                None if started.elapsed() < TOO_QUICK => Picked::NoDialog(self),
                None => Picked::Cancelled,
            })
        })
    }
}
