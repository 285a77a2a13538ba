//! The program is killed 1,000 times, at random moments of its work. All that it had acknowledged
//! is still there, and every output is whole, absent, or says that it is neither.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sideout::dataset::demo::DemoFrames;
use sideout::files::check_whole;
use sideout::train::Unfinished;

use crate::support::{Sandbox, TINY, contents};

/// Runs commands, and kills each at some moment of the time that the last whole one took.
struct Killer<'a> {
    sandbox: &'a Sandbox,
    rng: ChaCha8Rng,
    usual: Option<Duration>,
    kills: usize,
}

impl<'a> Killer<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        Self { sandbox, rng: ChaCha8Rng::seed_from_u64(1), usual: None, kills: 0 }
    }

    /// Says whether the command was acknowledged, by its output or by its success.
    fn run(&mut self, command: &str) -> bool {
        let (started, mut command) = (Instant::now(), self.sandbox.command(command));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let moment = self.usual.map(|usual| usual.mul_f64(self.rng.random_range(0.1..1.3)));
        while moment.is_some_and(|moment| started.elapsed() < moment) && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        let is_killed = moment.is_some() && child.try_wait().unwrap().is_none() && child.kill().is_ok();
        let output = child.wait_with_output().unwrap();
        assert!(is_killed || output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        self.kills += usize::from(!output.status.success());
        // It grows until a command gets through again, in case they have become slower.
        self.usual = if is_killed { self.usual.map(|usual| usual.mul_f64(1.02)) } else { Some(started.elapsed()) };
        output.status.success() || !output.stdout.is_empty()
    }
}

fn visible(mut files: BTreeMap<PathBuf, Vec<u8>>) -> BTreeMap<PathBuf, Vec<u8>> {
    files.retain(|path, _| !path.to_string_lossy().contains(".sideout-staging-"));
    files
}

#[test]
fn while_it_records_decisions() {
    let sandbox = Sandbox::small();
    let (mut killer, mut kept, mut number) = (Killer::new(&sandbox), Vec::new(), 0);
    while killer.kills < 300 {
        number += 1;
        let is_acknowledged = killer.run(&format!("relabel data 1/100 l-pass --annotator ana --note n{number}"));
        let workspace = sandbox.open("ana");
        let notes =
            Vec::from_iter(workspace.journal().history().iter().map(|action| action.decisions()[0].note.clone()));
        kept.extend((is_acknowledged || notes.len() > kept.len()).then(|| format!("n{number}")));
        assert_eq!((&notes, workspace.problems()), (&kept, vec![]));
    }
}

#[test]
fn while_it_imports() {
    let sandbox = Sandbox::demo(2, 100, DemoFrames::None);
    let (mut killer, clips) = (Killer::new(&sandbox), sandbox.open("ana").dataset().clips().to_vec());
    for round in 0.. {
        if round % 8 == 0 {
            let _ = fs::remove_dir_all(sandbox.path("data/relabels"));
        }
        let rows = clips.iter().map(|clip| format!("{},{},l-pass,unsure,n{round}\n", clip.id.video, clip.id.frame));
        sandbox.write("fixes.csv", format!("video,clip,label,status,note\n{}", String::from_iter(rows)));
        let is_acknowledged = killer.run("import data fixes.csv --overwrite --annotator ana");
        let workspace = sandbox.open("ana");
        let imported = workspace.labels().iter().filter(|state| state.note == format!("n{round}")).count();
        assert!(imported == clips.len() || (imported == 0 && !is_acknowledged), "{imported} in round {round}");
        assert_eq!(workspace.problems(), []);
        if killer.kills == 250 {
            break;
        }
    }
}

#[test]
fn while_it_exports() {
    let sandbox = Sandbox::demo(6, 10, DemoFrames::None);
    sandbox.ok("import data data");
    for (format, name) in [("csv", "labels.csv"), ("annotations", "folder"), ("release", "release")] {
        let export =
            |version: &str, place: &str| format!("export data --at {version} --format {format} -o {place}/{name}");
        let wholes = ["original", "current"].map(|version| {
            sandbox.ok(&export(version, &format!("{format}-{version}")));
            contents(&sandbox.path(format!("{format}-{version}")))
        });
        let (mut killer, mut turns) = (Killer::new(&sandbox), ["original", "current"].into_iter().zip(&wholes).cycle());
        fs::create_dir(sandbox.path(format)).unwrap();
        while let Some((version, wanted)) = turns.next().filter(|_| killer.kills < 100) {
            let _ = fs::remove_dir_all(sandbox.path("release/release"));
            let is_acknowledged = killer.run(&export(version, format));
            let found = visible(contents(&sandbox.path(format)));
            // A CSV may be without the file beside it, but never with another's.
            let is_whole =
                |whole: &BTreeMap<_, _>| found == *whole || (format == "csv" && found.iter().eq(whole.iter().take(1)));
            if is_acknowledged {
                assert!(found == *wanted);
            } else if check_whole(&sandbox.path(format).join(name)).is_err() {
                sandbox.fails(&format!("import data {format}/{name}"), "stopped while writing this folder");
            } else {
                assert!(found.is_empty() || wholes.iter().any(is_whole), "{:?}", found.keys());
            }
        }
    }
}

#[test]
fn while_it_fills_the_cache() {
    let sandbox = Sandbox::demo(1, 3, DemoFrames::OnDemand);
    let (command, cache) = (format!("features data {TINY}"), sandbox.path("home/cache/features"));
    let mut killer = Killer::new(&sandbox);
    assert!(killer.run(&command));
    let whole = contents(&cache);
    while killer.kills < 120 {
        fs::remove_dir_all(&cache).and_then(|()| fs::create_dir(&cache)).unwrap();
        killer.run(&command);
        assert!(visible(contents(&cache)).iter().all(|(file, bytes)| whole[file] == *bytes));
    }
    sandbox.ok(&command);
    assert!(visible(contents(&cache)) == whole && whole.len() == 6);
}

/// Snapshots come every two seconds, so each kill comes as soon as anything is being written, or a moment later.
#[test]
fn while_it_saves_a_run_or_a_snapshot() {
    let (sandbox, mut rng) = (Sandbox::demo(3, 10, DemoFrames::None), ChaCha8Rng::seed_from_u64(1));
    let train = |epochs: usize, run: &str| {
        format!("train data --model formation --set members=2 --epochs {epochs} --device cpu -o {run}")
    };
    let mut kill_while_writing = |command: &str, run: &str| {
        let mut child = sandbox.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let listing = || {
            let staged =
                sideout::files::entries(&sandbox.path(run)).filter(|entry| entry.to_string_lossy().contains("staging"));
            Vec::from_iter(staged.filter(|entry| sideout::files::entries(entry).next().is_some()))
        };
        let before = listing();
        while listing().iter().all(|entry| before.contains(entry)) && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..20_000)));
        child.kill().unwrap();
        usize::from(!child.wait().unwrap().success())
    };
    sandbox.ok(&train(2, "whole"));
    let mut kills = 0;
    while kills < 25 {
        let _ = fs::remove_dir_all(sandbox.path("run"));
        fs::create_dir(sandbox.path("run")).unwrap();
        kills += kill_while_writing(&train(2, "run"), "run");
        let outcome = sandbox.run("eval data run");
        if outcome.code != 0 {
            assert!(outcome.err.contains("is not a run") || outcome.err.contains("was stopped"), "{}", outcome.err);
            sandbox.ok(&train(2, "run"));
        }
        assert_eq!(sandbox.read("run/predictions.csv"), sandbox.read("whole/predictions.csv"));
    }
    let mut epochs = 0;
    let mut first = sandbox.command(&train(100_000, "long")).stderr(Stdio::null()).spawn().unwrap();
    while !matches!(Unfinished::find(&sandbox.path("long")), Ok(Some(_))) && first.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    first.kill().and_then(|()| first.wait()).unwrap();
    for _ in 0..5 {
        assert_eq!(kill_while_writing(&train(100_000, "long"), "long"), 1);
        let now = Unfinished::find(&sandbox.path("long")).unwrap().unwrap().epochs_done();
        assert!(std::mem::replace(&mut epochs, now) <= now);
    }
}
