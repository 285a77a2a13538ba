//! Times Sideout through the library, the commands and the window, and beside its peers in `benches/peers/`.
//! `docs/performance.md` says how to run it, and what it gave.

mod everyday;
mod finding;
mod ground;
mod learning;
mod peer;
mod reviewing;
mod scale;
mod window;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use self::ground::{Ground, Size};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Arguments {
    /// What to time; by default, all that the device can
    parts: Vec<Part>,
    /// A folder with original/ and corrected/ annotations of the Volleyball dataset, and a sample/ with frames
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/volleyball"))]
    data: PathBuf,
    /// A Python that has benches/peers/requirements.txt
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// Run the peers on the GPU, and Sideout with --device auto
    #[arg(long)]
    gpu: bool,
    /// Only this size of dataset
    #[arg(long)]
    size: Option<Size>,
    /// Set for the process in which a part runs alone
    #[arg(long, hide = true)]
    alone: bool,
    /// Cargo adds this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Part {
    Everyday,
    Reviewing,
    Journal,
    Sitting,
    Opening,
    Ranking,
    Formation,
    DecomplHead,
    B8Head,
    Features,
    B8Schedule,
    EndToEnd,
    GpuMemory,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let ground = Ground::new(&arguments)?;
    let sizes = arguments.size.map_or(Size::value_variants().to_vec(), |size| vec![size]);
    let suits = |part: &&Part| arguments.gpu || !matches!(part, Part::EndToEnd | Part::GpuMemory);
    let all = Vec::from_iter(Part::value_variants().iter().filter(suits).copied());
    for part in if arguments.parts.is_empty() { &all } else { &arguments.parts } {
        match part {
            Part::Everyday => sizes.iter().try_for_each(|&size| everyday::time(&ground, size))?,
            // Memory is measured by process.
            Part::Reviewing | Part::Journal | Part::Sitting if !arguments.alone => {
                for &size in if *part == Part::Sitting { &[Size::Tenfold] } else { &sizes[..] } {
                    ground.reviewed(size)?;
                    let mut child = std::process::Command::new(std::env::current_exe()?);
                    child.args([part.into(), "--alone", "--size", size.into(), "--data"]).arg(&arguments.data);
                    child.args(arguments.gpu.then_some("--gpu"));
                    ensure!(child.status()?.success(), "that part failed");
                }
            }
            Part::Reviewing => reviewing::time(&ground, sizes[0])?,
            Part::Journal => scale::journal(&ground, sizes[0])?,
            Part::Sitting => scale::sitting(&ground)?,
            Part::Opening => finding::opening(&ground)?,
            Part::Ranking => finding::ranking(&ground)?,
            Part::Formation => learning::formation(&ground)?,
            Part::DecomplHead => learning::decompl_head(&ground)?,
            Part::B8Head => learning::b8_head(&ground)?,
            Part::Features => learning::features(&ground)?,
            Part::B8Schedule => learning::b8_schedule(&ground)?,
            Part::EndToEnd => learning::end_to_end(&ground)?,
            Part::GpuMemory => learning::gpu_memory(&ground)?,
        }
    }
    Ok(())
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let started = Instant::now();
    work().map(|outcome| (started.elapsed(), outcome))
}

/// The time that this share of them do not exceed.
fn quantile(times: &[Duration], share: f64) -> Duration {
    let mut times = times.to_vec();
    times.sort();
    times[((share * times.len() as f64).ceil() as usize).clamp(1, times.len()) - 1]
}

/// One of the figures that Linux keeps for this process.
fn memory(figure: &str) -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix(figure)?.split_whitespace().nth(1)?.parse::<f64>().ok());
    kibibytes.map_or("an unknown amount of memory".into(), |kibibytes| format!("{:.0} MB", kibibytes * 1.024e-3))
}

/// Prints Sideout's time beside a peer's.
fn compare(work: &str, ours: Duration, peer: &str, theirs: Duration, check: &str) {
    println!(
        "{work}: {ours:.2?}; {peer} {theirs:.2?}; {:.2} times as fast\n    {check}",
        theirs.div_duration_f64(ours)
    );
}
