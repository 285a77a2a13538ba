//! Files as people have them, files past the limits, and files of any bytes at all.

mod feed;
mod limits;
mod profiles;
mod saved;
mod traps;

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{Sandbox, contents, seeded};

fn seed(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/seeds").join(name)
}

/// One of a kind's seeds, with a few stretches replaced by awkward words, by any byte, or by another stretch.
fn mangled(kind: &str) -> impl Strategy<Value = Vec<u8>> {
    const AWKWARD: [&str; 16] =
        ["", "0", "-1", "4294967295", "1e39", "NaN", "1e-45", "\n", "\"", ",", " ", "é", "[", "{", "null", "\u{feff}"];
    let seeds = prop::sample::select(Vec::from_iter(contents(&seed(kind)).into_values()));
    let change = (any::<[Index; 2]>(), 0..6_usize, 0..AWKWARD.len() + 6, any::<u8>());
    (seeds, prop::collection::vec(change, 0..4)).prop_map(|(mut bytes, changes)| {
        for ([at, from], length, choice, byte) in changes {
            let stretch =
                |start: Index, length| start.index(bytes.len())..bytes.len().min(start.index(bytes.len()) + length);
            let new = match AWKWARD.get(choice) {
                Some(word) => word.as_bytes().to_vec(),
                None if choice % 2 == 0 => vec![byte],
                None => bytes[stretch(from, usize::from(byte))].to_vec(),
            };
            let old = stretch(at, length);
            bytes.splice(old, new);
        }
        bytes
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_lines_are_read_or_reported(bytes in mangled("lines")) {
        feed::lines(&Sandbox::empty().path(""), &bytes);
    }

    #[test]
    fn any_pickle_is_read_or_reported(bytes in mangled("pickles")) {
        feed::pickles(&Sandbox::empty().path(""), &bytes);
    }

    #[test]
    fn any_sheet_is_read_or_reported(bytes in mangled("sheets")) {
        feed::sheets(&Sandbox::empty().path(""), &bytes);
    }

    #[test]
    fn any_relabel_file_is_read_or_reported(bytes in mangled("relabels")) {
        feed::relabels(&Sandbox::empty().path(""), &bytes);
    }

    #[test]
    fn any_profile_is_read_or_reported(bytes in mangled("profiles")) {
        feed::profiles(&Sandbox::empty().path(""), &bytes);
    }
}
