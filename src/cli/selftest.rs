//! `selftest`.

use std::io::Write;

use anyhow::{Result, bail};

use super::terminal::with_progress;
use crate::report::SelfTestSummary;
use crate::workspace::Options;

pub fn selftest(options: &Options, is_json: bool, out: &mut impl Write) -> Result<()> {
    let report = with_progress(|progress| options.prober().run_selftest(options.device, progress))?;
    let text = if is_json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        SelfTestSummary::new(&report).format_plain()
    };
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    // A closed pipe must not turn a failure into a success.
    if let Some(failure) = report.describe_first_failure() {
        bail!("{} failed the self-test: {failure}", report.device);
    }
    Ok(written?)
}
