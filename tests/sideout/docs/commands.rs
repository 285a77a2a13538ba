//! The commands in the docs and in `--help`, run by a shell. A small demo match stands in for the real data,
//! and each training is cut down to one epoch of a small network.

use std::path::Path;
use std::process::Command;

use sideout::dataset::demo::{DemoFrames, Recipe, write_demo};

use super::{ROOT, pages, read};
use crate::support::{PROGRAM, Sandbox, contents, csv_rows, has_program, is_required, skip};

/// What builds the program or its peers, which a test cannot wait for.
const BUILDS: [&str; 5] = ["cargo install", "cargo test", "cargo speed", "python3 -m venv", "peers/bin/pip"];
/// What opens the window, as `desktop` does in its tests.
const WINDOWS: [&str; 2] = ["sideout", "sideout volleyball"];

const SMALL_BACKBONE: &str = "--set backbone.weights=random --set backbone.name=resnet18 --set backbone.input=[32,32]";
const SMALL_HEAD: &str = "--set sizes.hidden=8 --set sizes.lstm=8 --set sizes.scene_lstm=8";

/// What a page may take for granted, because another page has made it.
const GIVEN: [(&str, &str); 5] = [
    ("runs/a", "sideout train volleyball --model formation --at original -o runs/a"),
    ("runs/b", "sideout train volleyball --model decompl-coords -o runs/b"),
    ("runs/light", "sideout train volleyball --preset decompl-light -o runs/light"),
    ("runs/b8", "sideout train volleyball --model b8 -o runs/b8"),
    ("theirs.csv", "sideout eval volleyball runs/a -o report\ncp report/probabilities.csv theirs.csv"),
];

/// A folder with all that the docs call by name, and the clip that stands in for theirs.
fn desk() -> (Sandbox, String) {
    let sandbox = crate::collective::two_sequences();
    std::fs::rename(sandbox.path("data"), sandbox.path("collective")).unwrap();
    for name in ["volleyball", "original", "answers"] {
        let recipe = Recipe { videos: 5, clips: 6, frames: DemoFrames::OnDemand, ..Recipe::default() };
        write_demo(&sandbox.path(name), &recipe, &Default::default()).unwrap();
    }
    let rows = csv_rows(&sandbox.ok("export volleyball"));
    let row = rows.iter().find(|row| row["split"] == "train" && row["label"] == "l_set").unwrap();
    let clip = format!("{}/{}", row["video"], row["clip"]);
    sandbox.ok("import answers answers");
    sandbox.ok(&format!("relabel answers {clip} r_spike"));
    sandbox.ok("export answers --format annotations -o corrected");
    for (path, bytes) in contents(&Path::new(ROOT).join("relabels")) {
        sandbox.write(Path::new("relabels").join(path), bytes);
    }
    sandbox.write("gitconfig", "[user]\nname = ana\nemail = ana@example.org\n[init]\ndefaultBranch = main\n");
    (sandbox, clip)
}

/// A line of the docs as it is run here; none if it is not.
fn cut_down(line: &str, clip: &str) -> Option<String> {
    let line = line.split("  #").next()?.trim().replace("10/20525", clip).replace("/scratch/", "$PWD/");
    let is_for_linux = line.contains("desktop-entry") && !cfg!(target_os = "linux");
    if BUILDS.iter().any(|build| line.starts_with(build)) || WINDOWS.contains(&&*line) || is_for_linux {
        return None;
    }
    if let Some(example) = line.strip_prefix("cargo run --release --example ") {
        // `cargo test` builds them only if it is to run every test.
        if !is_required("examples") {
            skip("examples");
            return None;
        }
        return Some(format!("\"$BUILT\"/examples/{}", example.replace(" -- ", " ")));
    }
    let mut words = Vec::from_iter(line.split(' '));
    let has = |text: &str| line.contains(text);
    let trains = has("sideout train") || (has("sideout compare") && (has("--model") || has("--suite")));
    let is_baseline = has("--model b") || has("ladder");
    let reads_pixels = is_baseline || ["--model decompl ", "decompl-light", "decompl-heads"].into_iter().any(has);
    let mut set = |option: &'static str, value: &'static str| match words.iter().position(|word| *word == option) {
        Some(place) => words[place + 1] = value,
        None => words.extend([option, value]),
    };
    if has("sideout demo") && !has("--no-frames") {
        set("--videos", "3");
        set("--clips", "2");
    }
    if trains {
        set("--epochs", "1");
    }
    if trains && has("sideout compare") {
        set("--seeds", "1");
    }
    words.extend((reads_pixels && !has("--backbone") && !has("head.branches=coord")).then_some(SMALL_BACKBONE));
    words.extend((has("--model b8") || has("ladder")).then_some(SMALL_HEAD));
    Some(words.join(" "))
}

/// Runs blocks of commands in turn, each from the same folder.
fn run(title: &str, blocks: &[&str]) {
    let ((sandbox, clip), all) = (desk(), blocks.concat());
    let mentions = |text: &str| all.contains(&format!(" {text} ")) || all.contains(&format!(" {text}\n"));
    let given = GIVEN.iter().filter(|(name, _)| mentions(name) && !mentions(&format!("-o {name}")));
    let remote = all.contains("REMOTE").then_some(
        "git init -q start\ngit -C start commit -q --allow-empty -m Start\ngit clone -q --bare start REMOTE",
    );
    let blocks = given.map(|(_, commands)| *commands).chain(remote).chain(blocks.iter().copied());
    let subshell = |block: &str| {
        format!("(\n:\n{}\n)\n", Vec::from_iter(block.lines().filter_map(|line| cut_down(line, &clip))).join("\n"))
    };
    let script =
        format!("sideout() {{ \"$BUILT\"/sideout --device cpu \"$@\"; }}\n{}", String::from_iter(blocks.map(subshell)));
    let mut shell = sandbox.within(Command::new("sh"));
    shell.args(["-exfc", &script]).env("BUILT", Path::new(PROGRAM).parent().unwrap());
    let output =
        shell.env("GIT_CONFIG_GLOBAL", sandbox.path("gitconfig")).env("SLURM_ARRAY_TASK_ID", "0").output().unwrap();
    assert!(output.status.success(), "{title}:\n{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn every_block_of_commands_in_the_docs_runs() {
    let mut blocks_run = 0;
    for (page, text) in pages() {
        let blocks = Vec::from_iter(text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()));
        if !blocks.is_empty() && (!text.contains("git clone") || has_program("git")) {
            run(&page.display().to_string(), &blocks);
            blocks_run += blocks.len();
        }
    }
    assert!(blocks_run > 20);
}

#[test]
fn every_command_has_examples_in_its_help_and_they_run() {
    let (sandbox, manual) = (Sandbox::empty(), read("docs/commands.md"));
    let help = sandbox.ok("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = Vec::from_iter(listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help"));
    assert!(names.len() > 25);
    for name in names {
        assert!(sandbox.ok(&format!("{name} --help")).contains(&format!("Examples:\n  sideout {name}")), "{name}");
        assert!(manual.contains(&format!("`sideout {name}")), "docs/commands.md lacks {name}");
    }
    run("--help", &[&read("src/cli/args/examples.txt")]);
}

/// These are mostly patterns, such as `sideout tag DATASET NAME`.
#[test]
fn every_command_and_option_in_the_docs_own_sentences_exists() {
    let (sandbox, mut checked) = (Sandbox::empty(), 0);
    for (page, text) in pages() {
        let prose = String::from_iter(text.split("```").step_by(2));
        for command in prose.split('`').skip(1).step_by(2).filter_map(|code| code.strip_prefix("sideout ")) {
            let mut words = command.split([' ', '\n', '[', ']']);
            let Some(name) = words.next().filter(|name| name.starts_with(char::is_lowercase)) else { continue };
            let help = sandbox.ok(&format!("{name} --help"));
            for option in words.filter(|word| word.starts_with('-')) {
                assert!(help.split([' ', ',', '\n']).any(|other| other == option), "{page:?}: {name} has no {option}");
            }
            checked += 1;
        }
    }
    assert!(checked > 50);
}
