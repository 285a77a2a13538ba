//! Keeping the settings file up to date, so that even a killed window reopens where it was.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::workspace::{Bookmark, Job, Options, Settings, Theme};

/// What the settings keep of the window's state.
#[derive(Clone, PartialEq)]
pub struct Snapshot {
    pub theme: Theme,
    pub keys: BTreeMap<String, Vec<String>>,
    pub annotator: Option<String>,
    pub has_toured: bool,
    pub dataset: Option<(PathBuf, Bookmark)>,
}

impl Snapshot {
    /// Writes only what has changed since `before`, so as not to undo another window's changes.
    fn write_to(self, before: Self, settings: &mut Settings) {
        if self.theme != before.theme {
            settings.theme = self.theme;
        }
        if self.annotator != before.annotator {
            settings.annotator = self.annotator;
        }
        settings.has_toured |= self.has_toured;
        change(&mut settings.keys, &before.keys, self.keys);
        if let Some((root, mut bookmark)) = self.dataset {
            let earlier = before.dataset.filter(|(other, _)| *other == root).map(|(_, earlier)| earlier);
            let (stored, earlier) = (settings.bookmark(&root), earlier.unwrap_or_else(|| bookmark.clone()));
            if earlier.relabels == bookmark.relabels {
                bookmark.relabels = stored.relabels;
            }
            let filters = std::mem::replace(&mut bookmark.filters, stored.filters);
            change(&mut bookmark.filters, &earlier.filters, filters);
            settings.remember(&root, bookmark);
        }
    }
}

/// Does to `stored` what was done between `before` and `now`.
fn change<T: PartialEq>(stored: &mut BTreeMap<String, T>, before: &BTreeMap<String, T>, now: BTreeMap<String, T>) {
    stored.retain(|name, _| now.contains_key(name) || !before.contains_key(name));
    stored.extend(now.into_iter().filter(|(name, value)| before.get(name) != Some(value)));
}

pub struct Memory {
    /// As last read from the file.
    pub settings: Settings,
    saved: Snapshot,
    saving: Option<Job<Settings>>,
}

impl Memory {
    pub fn new(settings: Settings) -> Self {
        let saved = Snapshot {
            theme: settings.theme,
            keys: settings.keys.clone(),
            annotator: settings.annotator.clone(),
            has_toured: settings.has_toured,
            dataset: None,
        };
        Self { settings, saved, saving: None }
    }

    /// Saves in the background, if anything has changed and the last save is done.
    pub fn keep(&mut self, now: Snapshot, options: &Options) -> Result<()> {
        if let Some(settings) = Job::take_finished(&mut self.saving) {
            self.settings = settings?;
        }
        if self.saving.is_none() && self.saved != now {
            let (before, home) = (std::mem::replace(&mut self.saved, now.clone()), options.home.clone());
            let save = move |_: &_| home.change_settings(|settings| now.write_to(before, settings));
            self.saving = Some(Job::spawn("Saving settings", &options.waker, save));
        }
        Ok(())
    }

    /// Saves, and waits until that is done.
    pub fn flush(&mut self, now: Snapshot, options: &Options) -> Result<()> {
        self.wait()?;
        self.keep(now, options)?;
        self.wait()
    }

    fn wait(&mut self) -> Result<()> {
        if let Some(job) = self.saving.take() {
            self.settings = job.wait()?;
        }
        Ok(())
    }
}
