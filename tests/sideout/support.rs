//! Scratch datasets, and ways to run Sideout on them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use sideout::dataset::Part;
use sideout::dataset::demo::{DemoFrames, Recipe, write_demo};
use sideout::model::Precision;
use sideout::relabel::{Amendment, ClipState, Intent, Origin, Verdict};
use sideout::train::{Compute, DeviceChoice, Prober, Workload};
use sideout::workspace::{HOME_VARIABLE, Home, Options, Workspace};
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_sideout");
pub const BOXES: &str = "100 300 50 120 standing 900 310 60 130 setting";
/// A DECOMPL that trains in a moment, and needs no download.
pub const TINY: &str = "--preset decompl-light --set backbone.weights=random --set backbone.stages=2 \
                        --set backbone.input=[36,64] --set batch_size=8 --device cpu";

pub fn is_required(wanted: &str) -> bool {
    std::env::var("SIDEOUT_TESTS_REQUIRE").unwrap_or_default().split(',').any(|name| name == wanted)
}

/// Says that a test is skipped for want of something, unless that is required.
pub fn skip(wanted: &str) {
    assert!(!is_required(wanted), "this test needs {wanted}, which is required");
    // Past the harness's capture, so that it is seen although the test passes.
    let line = format!("skipped {}: it needs {wanted}\n", std::thread::current().name().unwrap_or_default());
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
}

/// A path among the real data beside the project; none, and the test is skipped, without it.
pub fn shared(path: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    if !folder.is_dir() {
        skip("shared");
        return None;
    }
    Some(folder.join(path))
}

/// Whether a program is installed. If not, the test is skipped.
pub fn has_program(name: &str) -> bool {
    let is_there = Command::new(name).arg("--version").output().is_ok();
    if !is_there {
        skip(name);
    }
    is_there
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// Every file under a folder, with its contents.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(next) = folders.pop() {
        for path in fs::read_dir(next).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.strip_prefix(folder).unwrap().to_owned(), fs::read(&path).unwrap());
            }
        }
    }
    files
}

pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Outcome {
    /// One that was killed has the code -1.
    pub fn of(mut command: Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }
}

/// A folder with a user's home in `home/`, in which commands run. The dataset is `data/`.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A rally in the training video 1, and two clips in the test video 4.
    pub fn small() -> Self {
        let sandbox = Self::empty();
        let lines = |clips: &[&str]| clips.iter().map(|clip| format!("{clip} {BOXES}\n")).collect::<String>();
        sandbox.write(
            "data/1/annotations.txt",
            lines(&["160.jpg l_set", "100.jpg r_spike", "120.jpg l_set", "190.jpg l-spike"]),
        );
        sandbox.write("data/4/annotations.txt", lines(&["100.jpg r-pass", "900.jpg l_winpoint"]));
        sandbox
    }

    /// Twelve classes of a sport without teams, in the training video 1 and the test video 4.
    pub fn with_long_names() -> Self {
        let sandbox = Self::empty();
        let class = |class| format!("{{ id: c{class}, name: 'Rebound after a missed shot, of kind {class}' }}");
        let classes = Vec::from_iter((0..12).map(class)).join(", ");
        let rest = "actions: [standing, setting-a-screen-on-the-ball]\nsplits: { train: [1], test: [4] }";
        sandbox.write("data/profile.yaml", format!("name: basketball\nclasses: [{classes}]\n{rest}\n"));
        let line = |clip| {
            let (class, x) = (clip % 12, 20 * clip);
            format!("{clip}00.jpg c{class} {x} 300 50 120 setting-a-screen-on-the-ball 900 300 50 120 standing\n")
        };
        for video in [1, 4] {
            sandbox.write(format!("data/{video}/annotations.txt"), String::from_iter((1..=24).map(line)));
        }
        sandbox
    }

    /// One rally with its main players' poses. 1/180 is an overhand first touch, labelled as a set.
    pub fn rally() -> Self {
        let touches = [
            (90, "r-pass", 1000, "digging"),
            (130, "r_set", 760, "setting"),
            (160, "r_spike", 700, "spiking"),
            (180, "l_set", 280, "setting"),
            (220, "l_set", 520, "setting"),
            (250, "l-spike", 580, "spiking"),
        ];
        let line = |(frame, label, x, action)| {
            format!("{frame}.jpg {label} {x} 300 50 120 {action} 620 300 50 120 standing 660 300 50 120 standing\n")
        };
        let sandbox = Self::empty();
        sandbox.write("data/1/annotations.txt", touches.map(line).concat());
        sandbox
    }

    pub fn demo(videos: u32, clips: u32, frames: DemoFrames) -> Self {
        let sandbox = Self::empty();
        write_demo(&sandbox.path("data"), &Recipe { videos, clips, frames, ..Recipe::default() }, &Default::default())
            .unwrap();
        sandbox
    }

    pub fn copy_of(dataset: &Path) -> Self {
        let sandbox = Self::empty();
        for (path, bytes) in contents(dataset) {
            sandbox.write(Path::new("data").join(path), bytes);
        }
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn options(&self, annotator: &str) -> Options {
        Options {
            annotator: Some(annotator.into()),
            program: PROGRAM.into(),
            ..Options::new(Home::at(&self.path("home")))
        }
    }

    pub fn open(&self, annotator: &str) -> Workspace {
        Workspace::open(&self.path("data"), &self.options(annotator)).unwrap()
    }

    /// Opens the dataset with a relabel folder of the annotator's own, as on another laptop.
    pub fn open_apart(&self, annotator: &str) -> Workspace {
        let options = Options { relabels: Some(self.path(annotator)), ..self.options(annotator) };
        Workspace::open(&self.path("data"), &options).unwrap()
    }

    /// The one relabel file in a folder.
    pub fn relabel_file(&self, folder: &str) -> PathBuf {
        let files: Vec<_> = fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(files.len(), 1, "{files:?}");
        files[0].clone()
    }

    /// The program, with arguments split at spaces; `~` stands for a space within one.
    pub fn command(&self, arguments: &str) -> Command {
        self.completed(Command::new(PROGRAM), arguments)
    }

    fn completed(&self, mut command: Command, arguments: &str) -> Command {
        command.args(arguments.split(' ').map(|argument| argument.replace('~', " ")));
        self.within(command)
    }

    /// Any program, with no display, no downloads and none of the user's own folders.
    pub fn within(&self, mut command: Command) -> Command {
        command
            .current_dir(self.0.path())
            .env(HOME_VARIABLE, self.path("home"))
            .env("HF_HOME", self.path("huggingface"))
            .env_remove("HF_HUB_CACHE")
            .env_remove("HUGGINGFACE_HUB_CACHE")
            .env("XDG_DATA_HOME", self.path("share"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env("HF_HUB_OFFLINE", "1");
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(self.command(arguments))
    }

    /// The same, after a line of shell that sets its limits.
    pub fn run_after(&self, limits: &str, arguments: &str) -> Outcome {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{limits}; exec \"$0\" \"$@\""), PROGRAM]);
        Outcome::of(self.completed(shell, arguments))
    }

    /// Runs a command that must succeed, and gives its output.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "{arguments}: {}", outcome.err);
        outcome.out
    }

    /// Runs a command that must fail with a message that has `expected` in it.
    #[track_caller]
    pub fn fails(&self, arguments: &str, expected: &str) {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 1, "{arguments}: {}", outcome.err);
        assert!(outcome.err.contains(expected), "{arguments}: {}", outcome.err);
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(arguments)).unwrap()
    }

    pub fn json_file(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The numbers in a CSV of predictions.
    pub fn probabilities(&self, file: &str) -> Vec<f32> {
        let cells = csv_rows(&self.read(file)).into_iter().flatten();
        cells
            .filter(|(column, _)| column != "video" && column != "clip")
            .filter_map(|(_, cell)| cell.parse().ok())
            .collect()
    }

    /// The named columns of one clip's row in the exported CSV, joined by commas.
    #[track_caller]
    pub fn exported(&self, options: &str, clip: &str, columns: &str) -> String {
        let rows = csv_rows(&self.ok(format!("export data {options}").trim()));
        let row = rows.iter().find(|row| format!("{}/{}", row["video"], row["clip"]) == clip).unwrap();
        columns.split(',').map(|column| row[column].as_str()).collect::<Vec<_>>().join(",")
    }
}

#[track_caller]
pub fn assert_agree(first: &[f32], second: &[f32], tolerance: f32) {
    assert!(!first.is_empty() && first.len() == second.len());
    for (index, (first, second)) in first.iter().zip(second).enumerate() {
        assert!(
            (first - second).abs() <= tolerance,
            "at index {index}, {first} and {second} differ by more than {tolerance}"
        );
    }
}

#[test]
fn values_that_are_not_finite_agree_with_nothing() {
    for value in [f32::NAN, f32::INFINITY] {
        for other in [value, 1.0] {
            assert!(std::panic::catch_unwind(|| assert_agree(&[0.0, value, 0.0], &[0.0, other, 0.0], 1.0)).is_err());
        }
    }
}

/// Has its trial and its compiled kernels in one directory for all tests of a build.
pub fn build_gpu_prober(precision: Precision) -> Prober {
    let modified = fs::metadata(PROGRAM).unwrap().modified().unwrap();
    let build = modified.duration_since(std::time::UNIX_EPOCH).unwrap().as_millis();
    let cache_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("gpu-{build}"));
    Prober { program: PROGRAM.into(), cache_directory, gpus: 1, precision }
}

/// A GPU that has passed its trial. Without one, the test is skipped.
pub fn open_gpu() -> Option<Compute> {
    static GPU: LazyLock<Compute> = LazyLock::new(|| {
        build_gpu_prober(Precision::Mixed)
            .compute(DeviceChoice::Gpu, &[Workload::Backbone], &Default::default())
            .unwrap()
    });
    if !GPU.is_gpu() {
        assert!(!is_required("gpu"), "{:?}", GPU.warning);
        skip("gpu");
    }
    GPU.is_gpu().then(|| GPU.clone())
}

pub fn csv_rows(text: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub fn index(workspace: &Workspace, clip: &str) -> usize {
    workspace.dataset().index_of(clip.parse().unwrap()).unwrap()
}

pub fn state<'a>(workspace: &'a Workspace, clip: &str) -> &'a ClipState {
    &workspace.labels()[index(workspace, clip)]
}

/// A clip's label and status, such as "l-pass relabeled".
pub fn standing(workspace: &Workspace, clip: &str) -> String {
    let state = state(workspace, clip);
    format!("{} {}", workspace.profile().class(state.label).id, state.status)
}

/// Records and saves an answer: a label, `exclude` or `unsure`.
pub fn answer(workspace: &mut Workspace, clip: &str, answer: &str) {
    let clip = index(workspace, clip);
    let intent = match answer {
        "exclude" => Intent::new(clip, Verdict::Exclude),
        "unsure" => Intent::new(clip, Verdict::Unsure),
        label => Intent::label(clip, workspace.profile().parse_label(label).unwrap()),
    };
    workspace.commit(|workspace| workspace.decide(vec![intent.clone()], Origin::Review)).unwrap();
}

/// Records and saves one action that edits some parts of a clip, spelt as in a relabel file.
pub fn amend(workspace: &mut Workspace, clip: &str, changes: &[(&str, &str)]) {
    let amendment = |&(part, value): &(&str, &str)| {
        let part = Part::parse(part).unwrap();
        Amendment {
            clip: index(workspace, clip),
            value: Some(part.parse_value(value, workspace.profile()).unwrap()),
            part,
        }
    };
    let amendments = Vec::from_iter(changes.iter().map(amendment));
    workspace.commit(|workspace| workspace.amend(amendments.clone())).unwrap();
}
