//! The docs are true: their commands run, their links lead somewhere, and the code is laid out as they say.

mod architecture;
mod commands;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::contents;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The files in a folder of the project that end so, by their path from its root.
fn texts(folder: &str, extension: &str) -> BTreeMap<PathBuf, String> {
    let files = contents(&Path::new(ROOT).join(folder)).into_iter();
    let files = files.filter(|(path, _)| path.extension().is_some_and(|other| other == extension));
    files.map(|(path, bytes)| (Path::new(folder).join(path), String::from_utf8(bytes).unwrap())).collect()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn pages() -> BTreeMap<PathBuf, String> {
    let top = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(|name| (name.into(), read(name)));
    ["docs", "datasets", "relabels"].into_iter().flat_map(|folder| texts(folder, "md")).chain(top).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let heading = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        heading.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    let mut links = 0;
    for (page, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(Path::new(ROOT).join(&file).exists(), "{page:?}: {target}");
            let is_it = |line: &str| line.starts_with('#') && anchor(line) == heading;
            assert!(heading.is_empty() || read(&file).lines().any(is_it), "{page:?}: {target}");
            links += 1;
        }
    }
    assert!(links > 50);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in texts("docs", "md").keys() {
        assert!(readme.contains(&format!("](docs/{}) |", page.file_name().unwrap().display())), "{page:?}");
    }
}

#[test]
fn every_test_that_the_docs_give_for_a_promise_exists() {
    let (page, tests) = (read("docs/reliability.md"), String::from_iter(texts("tests/sideout", "rs").into_values()));
    let cells = page.lines().filter_map(|row| row.strip_suffix("` |")?.rsplit_once("| `")).map(|(_, names)| names);
    let names = Vec::from_iter(cells.flat_map(|names| names.split("`, `")));
    assert!(names.len() > 40);
    names.iter().for_each(|name| assert!(tests.contains(&format!("fn {name}(")), "{name}"));
}
