//! Giving any bytes at all to each of the readers, and using what they make of them.
//! The fuzz targets share this file, so it uses nothing that needs burn or egui.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use sideout::dataset::{Dataset, PROFILE, Profile, read_annotations};
use sideout::metrics::Predicted;
use sideout::relabel::{self, Annotator, CURRENT, Folder, ImportPlan, Journal, Labels, Source};
use sideout::suspect::{Evidence, Queue, find_touches};

const PLAYERS: &str = "100 300 50 120 standing 900 310 60 130 setting";

fn write(file: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, bytes).unwrap();
}

/// Two clips, and these other files.
fn dataset_with(folder: &Path, files: &[&str], bytes: &[u8]) -> Arc<Dataset> {
    write(&folder.join("1/annotations.txt"), format!("100.jpg r_spike {PLAYERS}\n120.jpg l_set {PLAYERS}\n"));
    files.iter().for_each(|file| write(&folder.join(file), bytes));
    Arc::new(Dataset::open(folder).unwrap())
}

fn watch(dataset: &Dataset) {
    let clip = &dataset.clips()[0];
    for media in [dataset.media(clip), dataset.detected_media(clip)] {
        assert!(media.span().all(|offset| dataset.profile().frames.offsets().contains(&offset)));
        assert!(
            media.sightings(clip, 0).iter().all(|seen| seen.bounds.min.is_finite() && seen.bounds.size.is_finite())
        );
        find_touches(clip, &media);
    }
}

fn rank(dataset: &Arc<Dataset>, labels: &Labels) {
    let queue = Queue::new(dataset, labels, Evidence::default());
    assert!(queue.suspects().iter().all(|suspect| (0.0..=1.0).contains(&suspect.score)), "{:?}", queue.suspects());
    queue.to_csv(labels, |_| true).unwrap();
}

/// Annotations by clip and by person, tracks, the ball and detections.
pub fn lines(folder: &Path, bytes: &[u8]) {
    for (root, video) in [("by clip", "1"), ("by person", "seq01")] {
        write(&folder.join(root).join(video).join("annotations.txt"), bytes);
        let (dataset, again) = (Dataset::open(&folder.join(root)).unwrap(), folder.join("again.txt"));
        // What was read is written so that it reads the same.
        write(
            &again,
            String::from_iter(dataset.clips().iter().map(|clip| clip.annotation_line(clip.label, dataset.profile()))),
        );
        let clips = read_annotations(&again, 1, dataset.profile(), &mut Vec::new());
        assert!(clips.iter().map(|clip| (clip.id, clip.label, &clip.players)).eq(dataset.clips().iter().map(|clip| (
            clip.id,
            clip.label,
            &clip.players
        ))));
    }
    let files = [
        "volleyball_tracking_annotation/1/100/100.txt",
        "volleyball_ball_annotation/1/100.txt",
        "volleyball-detections/1/100/action_detections.txt",
    ];
    watch(&dataset_with(&folder.join("media"), &files, bytes));
}

pub fn pickles(folder: &Path, bytes: &[u8]) {
    watch(&dataset_with(folder, &["tracks_normalized.pkl"], bytes));
}

/// Imports and predictions.
pub fn sheets(folder: &Path, bytes: &[u8]) {
    let (dataset, file) = (dataset_with(folder, &["sheet.csv"], bytes), folder.join("sheet.csv"));
    if let Ok(source) = Source::read(&file, &dataset) {
        let labels = Labels::new(&dataset, &Journal::default());
        ImportPlan::new(&source, &dataset, &labels, false).summary(&labels);
    }
    let rows = Predicted::read(&file, dataset.profile()).into_iter().flatten().filter_map(|(_, row)| row.probabilities);
    rows.for_each(|row| assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-4));
}

pub fn relabels(folder: &Path, bytes: &[u8]) {
    let dataset = dataset_with(folder, &["relabels/theirs.jsonl"], bytes);
    let annotator = Annotator { name: "script".into(), installation: "0".into() };
    let mut journal = Journal::new(&annotator);
    for news in Folder::new(&folder.join("relabels"), dataset.profile().clone(), annotator).read_news() {
        journal.absorb(news);
    }
    journal.history().iter().for_each(|action| _ = journal.describe(action, dataset.profile()));
    journal.version_names().iter().for_each(|name| _ = journal.visibly_at(name, &dataset));
    let current = journal.visibly_at(CURRENT, &dataset).unwrap();
    relabel::to_csv(&current).and(relabel::players_csv(&current)).unwrap();
    watch(&current.dataset);
    rank(&current.dataset, &current.labels);
}

/// One that is accepted gives a queue of numbers, on a clip of each of its classes.
pub fn profiles(folder: &Path, bytes: &[u8]) {
    write(&folder.join(PROFILE), bytes);
    let Ok(profile) = Profile::read(&folder.join(PROFILE)) else { return };
    let line = |label: sideout::dataset::Label| {
        let action = &profile.actions()[label.index() % profile.actions().len()];
        format!("{}.jpg {} 100 300 50 120 {action}\n", label.index().pow(3), profile.class(label).id)
    };
    write(&folder.join("1/annotations.txt"), String::from_iter(profile.labels().map(line)));
    if let Ok(dataset) = Dataset::open(folder).map(Arc::new) {
        rank(&dataset, &Labels::new(&dataset, &Journal::default()));
    }
}
