//! Imports, exports and looking for frames, which go on in the background.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Messages, Session};
use crate::app::command::Tab;
use crate::app::dialogs::{Dialog, Preview};
use crate::app::notice::Notice;
use crate::app::pick::Purpose;
use crate::app::widgets::sentence;
use crate::attention::write_figure;
use crate::relabel::{self, Source, Version};
use crate::report::{TableFormat, write_release};
use crate::words::count;
use crate::workspace::Job;

/// What a background errand ends in.
pub enum Errand {
    Read(Source),
    Exported(String),
    /// The clips that have frames.
    Filmed(Vec<usize>),
}

impl Session {
    pub(super) fn use_path(&mut self, purpose: Purpose, path: PathBuf, messages: &mut Messages) -> Result<()> {
        match purpose {
            Purpose::ImportFolder | Purpose::ImportCsv => self.read_source(path),
            Purpose::ExportCsv => self.export(path, relabel::write_csv)?,
            Purpose::ExportAnnotations => self.export(path, relabel::write_annotations)?,
            Purpose::ExportPlayers => self.export(path, relabel::write_players)?,
            Purpose::ExportRelease => self.export(path, write_release)?,
            Purpose::OpenRun | Purpose::OpenCheckpoint | Purpose::ImportPredictions => {
                self.workspace.start_opening(&path)
            }
            Purpose::ExportReport => {
                let (dataset, report) = (self.workspace.dataset().clone(), self.results.report().cloned());
                self.start_export(path, move |path| {
                    report.iter().try_for_each(|report| report.write(&dataset, path))?;
                    Ok("the report".into())
                });
            }
            Purpose::ExportTable => {
                let format = TableFormat::of_file(&path).context("a table's name ends in .md, .csv or .tex")?;
                let text = self.results.compare.comparison().context("no table is on screen")?.to_text(format)?;
                let dataset = self.workspace.dataset().clone();
                self.start_export(path, move |path| {
                    relabel::write_output(&dataset, path, text.as_bytes())?;
                    Ok("the table".into())
                });
            }
            Purpose::ExportPicture => self.export_picture(path),
            Purpose::RelabelFolder => {
                let folder = std::path::absolute(path)?;
                self.workspace.move_relabels(&folder)?;
                messages.notice =
                    Some(Notice::new(format!("Decisions are now kept in {}", folder.display()), Vec::new()));
                (self.chosen_relabels, self.named_relabels) = (Some(folder), None);
            }
            Purpose::OpenDataset => {}
        }
        Ok(())
    }

    pub(super) fn read_source(&mut self, path: PathBuf) {
        let dataset = self.workspace.dataset().clone();
        let read = move |_: &_| Ok(Errand::Read(Source::read(&path, &dataset)?));
        self.errands.push(Job::spawn("Reading the import", &self.waker, read));
    }

    pub(super) fn find_filmed(&mut self) {
        let dataset = self.workspace.dataset().clone();
        let find = move |_: &_| {
            let clips = Vec::from_iter((0..).zip(dataset.clips()).filter(|(_, clip)| dataset.has_frames(clip.id)));
            ensure!(!clips.is_empty(), "no clip of this dataset has frames");
            Ok(Errand::Filmed(clips.into_iter().map(|(index, _)| index).collect()))
        };
        self.errands.push(Job::spawn("Looking for frames", &self.waker, find));
    }

    fn export(&mut self, path: PathBuf, write: fn(&Version, &Path) -> Result<usize>) -> Result<()> {
        let version = self.workspace.version(&self.version_to_export)?;
        self.start_export(path, move |path| {
            Ok(format!(
                "{} of version {} ({})",
                count(write(&version, path)?, "clip"),
                version.name,
                version.fingerprint
            ))
        });
        Ok(())
    }

    /// `write` says what it has written.
    fn start_export(&mut self, path: PathBuf, write: impl FnOnce(&Path) -> Result<String> + Send + 'static) {
        let runs = Vec::from_iter(self.workspace.runs().iter().map(|open| open.run.folder.clone()));
        let work = move |_: &_| {
            relabel::check_not_input(&path, &runs)?;
            Ok(Errand::Exported(format!("Exported {} to {}", write(&path)?, path.display())))
        };
        self.errands.push(Job::spawn("Exporting", &self.waker, work));
    }

    fn export_picture(&mut self, path: PathBuf) {
        let (dataset, offset) = (self.workspace.dataset().clone(), self.review.frame_on_screen().unwrap_or(0));
        let panels = Vec::from_iter(self.review.panes().iter().filter_map(|pane| pane.for_picture()));
        self.start_export(path, move |path| {
            write_figure(&dataset, &panels, offset, path)?;
            Ok("the picture".into())
        });
    }

    /// Takes in those that have ended.
    pub(super) fn finish_errands(&mut self, messages: &mut Messages) {
        self.errands.retain(|errand| {
            match errand.try_finish() {
                None => return true,
                Some(Ok(Errand::Read(source))) => messages.dialog = Some(Dialog::Preview(Preview::of_import(source))),
                Some(Ok(Errand::Exported(text))) => messages.notice = Some(Notice::new(text, Vec::new())),
                Some(Ok(Errand::Filmed(clips))) => {
                    self.tab = Tab::Review;
                    self.review.list_only("Clips with frames".into(), clips, &self.workspace);
                }
                Some(Err(error)) => messages.notice = Some(Notice::error(sentence(&error))),
            }
            false
        });
    }
}
