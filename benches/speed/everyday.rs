//! Each everyday feature through the library, the command and the window.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use egui::{Key, Modifiers};
use sideout::attention::Explainer;
use sideout::dataset::Split;
use sideout::progress::Progress;
use sideout::relabel::{self, CURRENT, Diff, ImportPlan, Intent, ORIGINAL, Origin, Source};
use sideout::report::Report;
use sideout::train::Compute;
use sideout::workspace::{HOME_VARIABLE, Workspace};

use crate::ground::{Ground, PROGRAM, Size};
use crate::window::Window;
use crate::{quantile, timed};

/// The files that the features work on.
struct Desk {
    dataset: PathBuf,
    run: PathBuf,
    /// A CSV that changes one label in ten.
    fixes: PathBuf,
    output: PathBuf,
}

/// They are done in this order, each on what the last has left.
struct Feature {
    name: &'static str,
    library: fn(&mut Workspace, &Desk) -> Result<()>,
    command: &'static str,
    window: fn(&mut Window, &Desk) -> Result<()>,
}

const FEATURES: [Feature; 12] = [
    Feature {
        name: "Rank suspects",
        library: |workspace, _| {
            workspace.start_queue();
            Ok(())
        },
        command: "suspects DATASET --quick",
        window: |window, _| look(window, Modifiers::NONE, Key::G, "Select"),
    },
    Feature {
        name: "Decide",
        library: |workspace, _| {
            let label = workspace.profile().mirror(workspace.labels()[0].label);
            workspace.commit(|workspace| workspace.decide(vec![Intent::label(0, label)], Origin::Review)).map(drop)
        },
        command: "relabel DATASET CLIP l-pass",
        window: |window, _| saved(window, |window| window.press(Modifiers::NONE, Key::F)),
    },
    Feature {
        name: "Undo",
        library: |workspace, _| workspace.commit(Workspace::undo).map(drop),
        command: "undo DATASET",
        window: |window, _| saved(window, |window| window.press(Modifiers::COMMAND, Key::Z)),
    },
    Feature {
        name: "Import fixes",
        library: |workspace, desk| {
            let source = Source::read(&desk.fixes, workspace.dataset())?;
            let plan = |workspace: &Workspace| ImportPlan::new(&source, workspace.dataset(), workspace.labels(), false);
            workspace.commit(|workspace| workspace.decide(plan(workspace).changes, Origin::Import)).map(drop)
        },
        command: "import DATASET FIXES",
        window: |window, desk| {
            window.press(Modifiers::COMMAND, Key::I);
            window.enter(&desk.fixes.to_string_lossy());
            window.until(|window| window.shows("Cancel") && window.shows("relabeled"))?;
            saved(window, |window| window.press(Modifiers::NONE, Key::Enter))
        },
    },
    Feature {
        name: "Export a CSV",
        library: |workspace, desk| relabel::write_csv(&workspace.version(CURRENT)?, &desk.output).map(drop),
        command: "export DATASET -o OUTPUT",
        window: |window, desk| {
            window.press(Modifiers::COMMAND, Key::E);
            window.enter(&desk.output.to_string_lossy());
            window.until(|_| desk.output.exists())
        },
    },
    Feature {
        name: "Name a version",
        library: |workspace, _| workspace.commit(|workspace| workspace.tag("v1")).map(drop),
        command: "tag DATASET v1",
        window: |window, _| {
            window.press(Modifiers::COMMAND, Key::S);
            saved(window, |window| window.enter("v1"))
        },
    },
    Feature {
        name: "List the history",
        library: |workspace, _| {
            let journal = workspace.journal();
            std::hint::black_box(Vec::from_iter(
                journal.history().iter().map(|action| journal.describe(action, workspace.profile())),
            ));
            Ok(())
        },
        command: "log DATASET",
        window: |window, _| look(window, Modifiers::COMMAND, Key::Num4, "Revert"),
    },
    Feature {
        name: "Compare versions",
        library: |workspace, _| Ok(_ = Diff::new(&workspace.version(ORIGINAL)?, &workspace.version("v1")?)),
        command: "diff DATASET original v1",
        window: |window, _| visit(window, Key::Num4, "Versions", "Left pass"),
    },
    Feature {
        name: "Agreement",
        library: |workspace, _| Ok(_ = workspace.teamwork()),
        command: "agreement DATASET",
        window: |window, _| visit(window, Key::Num4, "Team", "Share out"),
    },
    Feature {
        name: "Score a run",
        library: |workspace, desk| {
            let ((run, _), version) =
                (workspace.opening(&desk.run)(&Progress::default())?, workspace.version(CURRENT)?);
            Report::new(workspace.dataset(), &run, None, Split::Test, &version).map(drop).context("no test clip")
        },
        command: "eval DATASET RUN",
        window: |window, _| look(window, Modifiers::COMMAND, Key::Num3, "Macro F1"),
    },
    Feature {
        name: "A clip's attention",
        library: |workspace, desk| {
            let explainer = Explainer::open(&desk.run, workspace.dataset(), workspace.options().home.cache())?;
            explainer.explain_one(0, &Compute::cpu(), &Progress::default()).map(drop)
        },
        command: "attention DATASET RUN CLIP",
        window: |window, _| look(window, Modifiers::NONE, Key::H, "Probability"),
    },
    Feature {
        name: "Check every file",
        library: |workspace, _| Ok(_ = workspace.dataset().survey(&Progress::default())?),
        command: "check DATASET",
        window: |window, _| {
            window.press(Modifiers::COMMAND, Key::K);
            window.enter("problems");
            window.until(|window| window.shows("Every file can be read"))
        },
    },
];

fn look(window: &mut Window, modifiers: Modifiers, key: Key, text: &str) -> Result<()> {
    window.press(modifiers, key);
    window.until(|window| window.shows(text))
}

fn visit(window: &mut Window, tab: Key, page: &str, text: &str) -> Result<()> {
    window.press(Modifiers::COMMAND, tab);
    window.click(page)?;
    window.until(|window| window.shows(text))
}

fn saved(window: &mut Window, act: impl FnOnce(&mut Window)) -> Result<()> {
    let actions = window.workspace()?.journal().action_count();
    act(window);
    window
        .until(|window| window.workspace().is_ok_and(|now| now.journal().action_count() > actions && !now.is_saving()))
}

pub fn time(ground: &Ground, size: Size) -> Result<()> {
    let ((dataset, run), files) = (ground.reviewed(size)?, ground.cleared("files"));
    let desk = Desk { dataset, run, fixes: files.join("fixes.csv"), output: files.join("output.csv") };
    let (opening, mut workspace) = timed(|| Workspace::open(&desk.dataset, &ground.options()))?;
    let (clips, profile) = (workspace.dataset().clips().to_vec(), workspace.dataset().profile().clone());
    let fixes =
        clips.iter().skip(1).step_by(10).map(|clip| {
            format!("{},{},{}\n", clip.id.video, clip.id.frame, profile.class(profile.mirror(clip.label)).id)
        });
    sideout::files::write_whole(&desk.fixes, format!("video,clip,label\n{}", String::from_iter(fixes)).as_bytes())?;

    let library = FEATURES.iter().map(|feature| Ok(timed(|| (feature.library)(&mut workspace, &desk))?.0));
    let library = library.collect::<Result<Vec<_>>>()?;
    drop(workspace);
    let relabels = ground.cleared("relabels");
    let commands =
        FEATURES.iter().map(|feature| command(ground, &desk, feature.command, &clips[0].id.to_string(), &relabels));
    let commands = commands.collect::<Result<Vec<_>>>()?;
    std::fs::remove_file(&desk.output)?;

    let (shown, mut window) = timed(|| Window::open(ground, &desk.dataset, Some(&desk.run)))?;
    println!(
        "{:<22}{:>10}{:>10}{:>10}{:>16}",
        format!("{size}, {} clips", clips.len()),
        "library",
        "command",
        "window",
        "longest frame"
    );
    println!("{:<22}{opening:>10.1?}{:>10}{shown:>10.1?}{:>16.1?}", "Open", "", quantile(&window.frames, 1.0));
    for ((feature, library), command) in FEATURES.iter().zip(library).zip(commands) {
        window.until(Window::is_at_rest)?;
        window.frames.clear();
        let (time, ()) = timed(|| (feature.window)(&mut window, &desk)).context(feature.name)?;
        println!(
            "{:<22}{library:>10.1?}{command:>10.1?}{time:>10.1?}{:>16.1?}",
            feature.name,
            quantile(&window.frames, 1.0)
        );
        window.press(Modifiers::NONE, Key::Escape);
        window.press(Modifiers::COMMAND, Key::Num1);
    }
    Ok(())
}

fn command(ground: &Ground, desk: &Desk, line: &str, clip: &str, relabels: &Path) -> Result<Duration> {
    let mut command = Command::new(PROGRAM);
    command.env(HOME_VARIABLE, ground.home()).args(line.split(' ').map(|word| match word {
        "DATASET" => desk.dataset.as_os_str(),
        "RUN" => desk.run.as_os_str(),
        "FIXES" => desk.fixes.as_os_str(),
        "OUTPUT" => desk.output.as_os_str(),
        "CLIP" => clip.as_ref(),
        word => word.as_ref(),
    }));
    let (time, output) = timed(|| Ok(command.args(["--device", "cpu", "--relabels"]).arg(relabels).output()?))?;
    ensure!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(time)
}
