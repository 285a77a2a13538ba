//! Past a limit, a file is refused by name, in little memory and time.

#![cfg(target_os = "linux")]

use std::fs::File;

use crate::support::Sandbox;

/// The processor's time is what the system enforces here, so a busy machine makes little difference.
/// A release takes under a second, and this build is not optimised as far.
const CAPS: &str = "ulimit -d 2097152; ulimit -t 3";

enum Content {
    Bytes(Vec<u8>),
    /// So many MiB of nothing.
    Hole(u64),
}

use Content::{Bytes, Hole};

fn text(text: String) -> Content {
    Bytes(text.into())
}

#[track_caller]
fn assert_refused(command: &str, file: &str, cases: Vec<(Content, &str)>) {
    for (content, expected) in cases {
        let sandbox = Sandbox::small();
        sandbox.write(file, if let Bytes(bytes) = &content { &bytes[..] } else { &[0xFF, 0xD8] });
        if let Hole(size) = content {
            File::options().write(true).open(sandbox.path(file)).unwrap().set_len(size << 20).unwrap();
        }
        let outcome = sandbox.run_after(CAPS, command);
        let said = outcome.out + &outcome.err;
        assert!(
            outcome.code == 1 && said.contains(expected) && !said.contains("panicked"),
            "{file}, {expected}: {said:.2000}"
        );
    }
}

#[test]
fn lines_and_sheets() {
    let common = || {
        vec![
            (Hole(65), "larger than the limit of 64 MiB"),
            (text("7".repeat(2 << 20)), ":1: this line is longer than the limit of 1 MiB"),
            (text("\n".repeat(1_000_001)), "longer than the limit of 1,000,000 lines"),
            (text(format!("video,clip,label\n{}", "100,nonsense,1\n".repeat(900_000))), "nonsense"),
        ]
    };
    assert_refused("import data fixes.csv", "fixes.csv", common());
    let crowd = text(format!("100.jpg l_set{}", " 1 1 9 9 standing".repeat(101)));
    assert_refused(
        "check data",
        "data/1/annotations.txt",
        common().into_iter().chain([(crowd, "limit of 100")]).collect(),
    );
    let tracks = String::from_iter((0..101).map(|track| format!("{track} 1 1 9 9 100 0 0 0 standing\n")));
    assert_refused(
        "check data",
        "data/volleyball_tracking_annotation/1/100/100.txt",
        vec![(text(tracks), "limit of 100")],
    );
    assert_refused("import data /dev/zero", "unused", vec![(Hole(0), "larger than the limit of 64 MiB")]);
}

#[test]
fn json_and_relabel_files() {
    let deep = || "[".repeat(100_000);
    assert_refused("eval data run", "run/run.json", vec![(Hole(65), "limit of 64 MiB"), (text(deep()), "run.json:1")]);
    let header = "{\"format\":\"sideout-relabels\",\"version\":1,\"profile\":\"volleyball\"}\n";
    let cases = vec![
        (Hole(1025), "limit of 1,024 MiB"),
        (text(format!("{header}{{\"more\":{}\n", deep())), ":2: this is not an event (recursion limit exceeded)"),
        (text(format!("{header}{}", "7".repeat(9 << 20))), ":2: this line is longer than the limit"),
        (text(format!("{header}{}", "nonsense\n".repeat(5_000_000))), "nothing after this line is read"),
    ];
    assert_refused("export data", "data/relabels/theirs.jsonl", cases);
}

#[test]
fn yaml_files() {
    let cases = || {
        let doubling = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
        vec![
            (Hole(2), "larger than the limit of 1 MiB"),
            (text(format!("name: {}", "[".repeat(100_000))), "this is not YAML settings"),
            (text(format!("a0: &a0 [x]\n{}", String::from_iter(doubling))), "this is not YAML settings"),
        ]
    };
    assert_refused("check data", "data/profile.yaml", cases());
    assert_refused("train data --model formation --config recipe.yaml -o run", "recipe.yaml", cases());
}

#[test]
fn pickles_and_checkpoints() {
    let pickle = |start: &[u8], step: &[u8], times| Bytes([b"\x80\x02", start, &step.repeat(times), b"."].concat());
    let nested = || pickle(b")", b"\x85", 1_000_000);
    let doubling = || pickle(b")q\0", b"h\0\x86q\0", 60);
    let cases = vec![
        (Hole(257), "larger than the limit of 256 MiB"),
        (pickle(b"", b"N", 10_000_001), "limit of 10,000,000 steps"),
        (
            Bytes([&b"\x80\x02}(K\x01K\x64\x86}("[..], &b"K\x01N".repeat(500_001), b"uu."].concat()),
            "limit of 500,000 frames",
        ),
        (nested(), "expected {(video, clip)"),
        (doubling(), "expected {(video, clip)"),
        (pickle(b"B\xff\xff\xff\xff", b"", 0), "damaged or cut short"),
    ];
    assert_refused("check data", "data/tracks_normalized.pkl", cases);
    let unread = "neither a PyTorch checkpoint";
    assert_refused(
        "eval data model.pth",
        "model.pth",
        vec![(Hole(4097), "limit of 4,096 MiB"), (nested(), unread), (doubling(), unread)],
    );
    let header = r#"{"a":{"dtype":"U8","shape":[536870912],"data_offsets":[0,536870912]}}"#;
    let (sandbox, start) = (Sandbox::small(), [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat());
    sandbox.write("large.safetensors", &start);
    File::options()
        .write(true)
        .open(sandbox.path("large.safetensors"))
        .unwrap()
        .set_len(start.len() as u64 + (512 << 20))
        .unwrap();
    assert!(sandbox.run_after(CAPS, "eval data large.safetensors").err.contains("limit of 500,000,000 weights"));
    let header = r#"{"fc_emb.weight":{"dtype":"F32","shape":[100000,100000],"data_offsets":[0,4]}}"#;
    let lying = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[0; 4]].concat();
    assert_refused("eval data model.safetensors", "model.safetensors", vec![(Bytes(lying), unread)]);
}

#[test]
fn large_frames() {
    let mut jpeg = super::traps::jpeg(16, 16);
    let size = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap() + 5;
    jpeg[size..size + 4].copy_from_slice(&[0x3E, 0x80, 0x3E, 0x80]);
    let cases = || vec![(Bytes(jpeg.clone()), "8192 pixels a side"), (Hole(129), "limit of 128 MiB")];
    assert_refused("check data", "data/1/100/100.jpg", cases());
    assert_refused("render data 1/100 -o clip.png", "data/1/100/100.jpg", cases());
}
