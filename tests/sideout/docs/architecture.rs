//! The table of modules in `ARCHITECTURE.md`, against the code.

use super::{read, texts};

/// The modules from the top down, each with what it never knows about.
fn table() -> Vec<(String, String)> {
    let page = read("ARCHITECTURE.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| Module")).take_while(|line| line.starts_with('|'));
    let modules = |row: &str| {
        let cells = Vec::from_iter(row.split('|'));
        Vec::from_iter(cells[1].split('`').skip(1).step_by(2).map(|name| (name.into(), cells[3].into())))
    };
    rows.flat_map(modules).collect()
}

/// What is wrong with a file of this module that has this code.
fn faults(module: &str, code: &str, table: &[(String, String)]) -> Vec<String> {
    let place = |module: &str| table.iter().position(|(name, _)| name == module);
    let Some(own) = place(module) else { return vec![format!("{module} is not in the table")] };
    let code = Vec::from_iter(code.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n");
    let used = code.split("crate::").skip(1).filter_map(|path| path.split(|end: char| !end.is_alphanumeric()).next());
    let is_barred = |other: &&str| place(other).is_none_or(|other| other > own) || [module, other] == ["app", "cli"];
    let is_known = |library: &&str| table[own].1.contains(library) && code.contains(&format!("{library}::"));
    let libraries = ["burn", "egui", "eframe", "clap"].into_iter().filter(is_known);
    used.filter(is_barred).chain(libraries).map(|other| format!("{module} uses {other}")).collect()
}

#[test]
fn each_module_uses_only_those_above_it() {
    let table = table();
    for (path, code) in texts("src", "rs") {
        let module = path.iter().nth(1).unwrap().to_str().unwrap().trim_end_matches(".rs");
        if !["lib", "main"].contains(&module) {
            assert_eq!(faults(module, &code, &table), [""; 0], "{path:?}");
        }
    }
}

#[test]
fn a_use_that_goes_the_wrong_way_is_found() {
    let code = "use crate::dataset::Clip;\nuse crate::workspace::Job;\nuse burn::tensor::Tensor;\n// crate::app";
    assert_eq!(faults("metrics", code, &table()), ["metrics uses workspace", "metrics uses burn"]);
    assert_eq!(faults("app", "use crate::cli::main;", &table()), ["app uses cli"]);
}
