//! Whether time and memory grow faster than the data: with many events, and through a long sitting.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use egui::Modifiers;
use sideout::dataset::Dataset;
use sideout::relabel::{self, CURRENT, Status};
use sideout::words::number;
use sideout::workspace::Workspace;

use crate::ground::{Ground, Size};
use crate::reviewing::DIGITS;
use crate::window::Window;
use crate::{memory, timed};

const ANNOTATORS: usize = 20;

/// Each of twenty people has answered every clip alone, and each disagrees on one in a hundred.
pub fn journal(ground: &Ground, size: Size) -> Result<()> {
    let (folder, options) = (ground.dataset(size)?, ground.options());
    let (dataset, relabels) = (Dataset::open(&folder)?, ground.cleared("relabels"));
    let (profile, clips) = (dataset.profile(), dataset.clips());
    let each = clips.len() * 50_000 / 48_210;
    for person in 0..ANNOTATORS {
        let mut text =
            format!(r#"{{"format":"sideout-relabels","version":1,"profile":"volleyball","annotator":"p{person}"}}"#);
        for (event, clip) in clips.iter().cycle().take(each).enumerate() {
            let label = if event % clips.len() % 100 == person { profile.mirror(clip.label) } else { clip.label };
            let (id, given, after) = (person * each + event, &profile.class(clip.label).id, &profile.class(label).id);
            write!(
                text,
                "\n{{\"id\":\"{id:016x}.1\",\"of\":1,\"by\":\"p{person}\",\"time\":\"2027-01-01T12:00:00Z\",\"kind\":\"decision\","
            )?;
            write!(
                text,
                r#""clip":"{}","verdict":"label","original":"{given}","before":"{given}","after":"{after}","rule":null,"note":"","origin":"review","shown":[],"replaces":[]}}"#,
                clip.id
            )?;
        }
        sideout::files::write_whole(&relabels.join(format!("p{person}.jsonl")), (text + "\n").as_bytes())?;
    }
    let (opening, workspace) = timed(|| Workspace::open(&folder, &options))?;
    ensure!(workspace.problems().is_empty(), "{}", workspace.problems()[0]);
    let (exporting, _) = timed(|| relabel::to_csv(&workspace.version(CURRENT)?))?;
    let (agreeing, _) = timed(|| Ok(workspace.teamwork()))?;
    println!(
        "{} events by {ANNOTATORS} people on {} clips, {} disputed: open {opening:.2?}, export {exporting:.2?}, agreement {agreeing:.2?}, at most {}",
        number(workspace.journal().action_count()),
        number(clips.len()),
        number(workspace.labels().count(Status::Disputed)),
        memory("VmHWM"),
    );
    Ok(())
}

/// 10,000 decisions, each once its clip is on screen. Every hundredth clip is watched for a second.
pub fn sitting(ground: &Ground) -> Result<()> {
    let mut window = Window::open(ground, &ground.dataset(Size::Tenfold)?, None)?;
    window.until(Window::is_at_rest)?;
    for (count, key) in (1..=10_000).zip(DIGITS.into_iter().cycle()) {
        window.press(Modifiers::NONE, key);
        window.until(Window::shows_a_frame)?;
        if count % 100 == 0 {
            window.wait(Duration::from_secs(1));
            window.frames.clear();
        }
        if count % 2000 == 0 {
            println!("After {} decisions: {}", number(window.workspace()?.journal().action_count()), memory("VmRSS"));
        }
    }
    Ok(())
}
