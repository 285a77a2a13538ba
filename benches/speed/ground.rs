//! The datasets and the home folder that the benchmark works in. They are made once, in Cargo's target folder.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use sideout::dataset::{ANNOTATIONS, Clip, ClipId, Dataset, Layout, Profile, Split};
use sideout::files::write_folder;
use sideout::progress::Progress;
use sideout::train::{Config, DeviceChoice, FeatureCache, Monitor, Preset, Request, Run};
use sideout::workspace::{Home, Options, Workspace};

use crate::Arguments;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_sideout");

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Size {
    Demo,
    /// The benchmark's 4,821 clips.
    Whole,
    Tenfold,
}

#[derive(Clone)]
pub struct Ground {
    pub folder: PathBuf,
    pub data: PathBuf,
    pub python: PathBuf,
    pub is_on_gpu: bool,
    /// All 4,821 clips, without frames.
    whole: Dataset,
}

impl Ground {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        Ok(Self {
            folder: Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed"),
            whole: Dataset::open(&arguments.data.join("corrected")).context("--data names the real data")?,
            data: arguments.data.clone(),
            python: arguments.python.clone(),
            is_on_gpu: arguments.gpu,
        })
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// Deletes all cached features.
    pub fn clear_features(&self) -> Result<()> {
        Ok(FeatureCache::clear(Home::at(&self.home()).cache())?)
    }

    /// A folder that is not there.
    pub fn cleared(&self, name: &str) -> PathBuf {
        let folder = self.folder.join("scratch").join(name);
        let _ = fs::remove_dir_all(&folder);
        folder
    }

    /// With no decisions yet.
    pub fn options(&self) -> Options {
        Options {
            annotator: Some("benchmark".into()),
            relabels: Some(self.cleared("relabels")),
            program: PROGRAM.into(),
            device: if self.is_on_gpu { DeviceChoice::Auto } else { DeviceChoice::Cpu },
            ..Options::new(Home::at(&self.home()))
        }
    }

    pub fn dataset(&self, size: Size) -> Result<PathBuf> {
        let copies = match size {
            Size::Demo => return Home::at(&self.home()).demo(&Progress::default()),
            Size::Whole => 1,
            Size::Tenfold => 10,
        };
        let copy = |copy: u32| {
            self.whole.clips().iter().cloned().map(move |mut clip| {
                clip.id.frame += copy * 1_000_000;
                clip
            })
        };
        self.linked(size.into(), (0..copies).flat_map(copy), false)
    }

    /// A dataset, and a run to score on it.
    pub fn reviewed(&self, size: Size) -> Result<(PathBuf, PathBuf)> {
        let (dataset, run) = (self.dataset(size)?, self.folder.join(format!("{size}-run")));
        if !run.exists() {
            fs::rename(self.train(&dataset, recipe(Preset::Formation, &["epochs=1"])?)?.folder, &run)?;
        }
        Ok((dataset, run))
    }

    /// So many of the training, validation and test clips, evenly spread.
    pub fn subset(&self, counts: [usize; 3]) -> Result<PathBuf> {
        let of_split = |(split, count): (Split, usize)| {
            let clips = Vec::from_iter(self.whole.clips_in(split));
            let count = count.min(clips.len());
            (0..count).map(move |place| self.whole.clips()[clips[place * clips.len() / count]].clone())
        };
        let clips = [Split::Train, Split::Val, Split::Test].into_iter().zip(counts).flat_map(of_split);
        self.linked(&counts.map(|count| count.to_string()).join("-"), clips, true)
    }

    /// As many clips at 720p as at 1080p.
    pub fn of_both_sizes(&self, each: usize) -> Result<PathBuf> {
        let of_height = |height| {
            let has_it = move |clip: &&Clip| self.whole.frame_size(clip.id.video).y == height;
            self.whole.clips().iter().filter(has_it).take(each).cloned()
        };
        self.linked(&format!("both-sizes-{each}"), [720, 1080].into_iter().flat_map(of_height), true)
    }

    /// These clips, each with links to a ball file and to frames of the sample that have its video's size.
    fn linked(&self, name: &str, clips: impl Iterator<Item = Clip>, with_tracks: bool) -> Result<PathBuf> {
        let (folder, profile) = (self.folder.join(name), self.whole.profile());
        if folder.exists() {
            return Ok(folder);
        }
        eprintln!("Making the dataset {name}");
        write_folder(&folder, |root| {
            let (frames, ball) = self.copy_sample(&root.join("sample"))?;
            let mut lines = std::collections::BTreeMap::<_, String>::new();
            for clip in clips {
                let ClipId { video, frame } = clip.id;
                *lines.entry(video).or_default() += &clip.annotation_line(clip.label, profile);
                let fitting = frames.iter().filter(|(height, _)| *height == profile.frame_size(video).y);
                for (offset, (_, file)) in profile.frames.offsets().zip(fitting.cycle().skip(frame as usize % 97)) {
                    let name = format!("{video}/{frame}/{}.jpg", i64::from(frame) + i64::from(offset));
                    fs::hard_link(file, with_folder(root.join(name))?)?;
                }
                fs::hard_link(&ball, with_folder(root.join(Layout::ball_path(clip.id)))?)?;
                if with_tracks {
                    let name = format!("volleyball_tracking_annotation/{video}/{frame}/{frame}.txt");
                    fs::write(with_folder(root.join(name))?, standing_tracks(&clip, profile)?)?;
                }
            }
            Ok(lines
                .iter()
                .try_for_each(|(video, lines)| fs::write(root.join(format!("{video}/{ANNOTATIONS}")), lines))?)
        })?;
        Ok(folder)
    }

    /// Links cannot cross file systems. It gives the frames with their heights, and a ball file.
    fn copy_sample(&self, folder: &Path) -> Result<(Vec<(u32, PathBuf)>, PathBuf)> {
        let (sample, mut frames) = (Dataset::open(&self.data.join("sample"))?, Vec::new());
        for clip in sample.clips() {
            for offset in sample.media(clip).frames {
                let copy = with_folder(folder.join(format!("{}.jpg", frames.len())))?;
                fs::copy(sample.layout().frame_file(clip.id, offset), &copy)?;
                frames.push((sample.frame_size(clip.id.video).y, copy));
            }
        }
        let clip =
            sample.clips().iter().find(|clip| sample.has_ball_file(clip.id)).context("the sample has no ball")?;
        fs::copy(sample.root().join(Layout::ball_path(clip.id)), folder.join("ball.txt"))?;
        Ok((frames, folder.join("ball.txt")))
    }

    pub fn train(&self, dataset: &Path, config: Config) -> Result<Run> {
        self.train_on(dataset, config, self.options().device)
    }

    pub fn train_on(&self, dataset: &Path, config: Config, device: DeviceChoice) -> Result<Run> {
        let options = self.options();
        let workspace = Workspace::open(dataset, &options)?;
        let request = Request { config, ..Request::new(Preset::Formation, workspace.profile()) };
        let (run, warning) = workspace.training(&self.cleared("run"), request, device)?(&Monitor::default())?;
        warning.map_or(Ok(run), |warning| Err(Error::msg(warning)))
    }
}

/// A preset with some settings changed.
pub fn recipe(preset: Preset, settings: &[&str]) -> Result<Config> {
    let preset = preset.config(&Profile::volleyball());
    settings.iter().try_fold(preset, |config, setting| config.with_setting(setting)).map_err(Error::msg)
}

fn with_folder(file: PathBuf) -> Result<PathBuf> {
    file.parent().map(fs::create_dir_all).transpose()?;
    Ok(file)
}

fn standing_tracks(clip: &Clip, profile: &Profile) -> Result<String> {
    let mut text = String::new();
    for (number, player) in clip.players.iter().enumerate() {
        let (min, max, action) = (player.bounds.min, player.bounds.max(), profile.action_name(player.action));
        for frame in clip.id.frame.saturating_sub(10)..clip.id.frame + 10 {
            writeln!(text, "{number} {} {} {} {} {frame} 0 0 0 {action}", min.x, min.y, max.x, max.y)?;
        }
    }
    Ok(text)
}
