//! A version as a folder to publish: its labels in every form, and a summary of what was changed.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::Table;
use super::table::markdown;
use crate::dataset::Label;
use crate::files::{is_absent_or_empty, write_folder, write_whole};
use crate::relabel::{Diff, Status, Version, check_destination, players_csv, to_csv, write_annotations};
use crate::words::{capitalised, count, number};

/// Writes the bundle, whole or not at all, and says how many clips it has.
pub fn write_release(version: &Version, folder: &Path) -> Result<usize> {
    ensure!(is_absent_or_empty(folder), "{} is not an empty folder; name a new one for the release", folder.display());
    check_destination(&version.dataset, &folder.join("README.md"))?;
    write_folder(folder, |staging| {
        write_annotations(version, &staging.join("annotations"))?;
        write_whole(&staging.join("labels.csv"), &to_csv(version)?)?;
        write_whole(&staging.join("players.csv"), &players_csv(version)?)?;
        write_whole(&staging.join("README.md"), summary(version).as_bytes())?;
        Ok(version.labels.len())
    })
}

fn summary(version @ Version { dataset, labels, .. }: &Version) -> String {
    let (profile, original) = (dataset.profile(), Version::original(dataset));
    let diff = Diff::new(&original, version);
    let clips = |holds: &dyn Fn(Option<Label>, Option<Label>) -> bool| {
        let states = original.labels.iter().zip(labels.iter());
        number(states.filter(|(before, after)| holds(before.usable_label(), after.usable_label())).count())
    };
    let by_class = profile.labels().map(|label| {
        let class = Some(label);
        vec![
            profile.class(label).name.clone(),
            clips(&|before, _| before == class),
            clips(&|before, after| before == class && after.is_some_and(|after| after != label)),
            clips(&|before, after| before == class && after.is_none()),
            clips(&|before, after| before != class && after == class),
            clips(&|_, after| after == class),
        ]
    });
    let by_rule = profile.rules().map(Some).chain([None]).filter_map(|rule| {
        let fixed = diff.clips.iter().filter(|changed| changed.labels[0] != changed.labels[1]);
        let changed = fixed.filter(|changed| labels[changed.clip].rule == rule).count();
        let (name, says) = rule.map_or(("None given", ""), |rule| (&profile.rule(rule).name, &profile.rule(rule).says));
        (changed > 0 || rule.is_some()).then(|| vec![name.into(), says.into(), number(changed)])
    });
    let by_status = <Status as strum::VariantArray>::VARIANTS.iter().map(|&status| {
        vec![capitalised(status), number(labels.iter().filter(|state| state.answer_status == status).count())]
    });
    let tables = [
        Table::new("By rule", &["Rule", "Says"], &["Clips"], by_rule),
        Table::new("By class", &["Label"], &["Originally", "Relabeled", "Excluded", "Gained", "Now"], by_class),
        Table::new("By status", &["Status"], &["Clips"], by_status),
    ];
    let people = BTreeSet::from_iter(labels.iter().flat_map(|state| &state.annotators).map(String::as_str));
    let credit = if people.is_empty() {
        String::new()
    } else {
        // A name may have a comma.
        format!(" The decisions were recorded by {}.", Vec::from_iter(people).join("; "))
    };
    format!(
        "# {} labels, version {}\n\nFingerprint `{}`, on {} whose original labels have the fingerprint `{}`.\n\n{}.{}\n\n\
         `labels.csv` has a row for each clip, and `players.csv` one for each player. `annotations/` has the clips that are not \
         excluded, and any ball file that was changed, in the dataset's own formats.\n{}",
        capitalised(&profile.name),
        markdown(&version.name),
        version.fingerprint,
        count(labels.len(), "clip"),
        original.fingerprint,
        diff.summary(),
        markdown(&credit),
        String::from_iter(tables.iter().map(|table| format!("\n## {}\n\n{}", table.title, table.markdown()))),
    )
}
