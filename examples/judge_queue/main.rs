//! Marks the output of `sideout suspects` against a folder of corrected annotations.

mod figures;

use anyhow::{Result, bail};
use sideout::words::percent;

fn main() -> Result<()> {
    let [_, queue, corrected] = &Vec::from_iter(std::env::args())[..] else {
        bail!("give a queue's CSV and a corrected folder")
    };
    let rows = figures::mark(&std::fs::read_to_string(queue)?, corrected.as_ref())?;
    let [precision, in_first_fifth, suggested, expected] = figures::figures(&rows)?;
    println!("Average precision                    {precision:.3}");
    println!("Wrong labels within the first fifth  {}", percent(in_first_fifth));
    println!("Suggestion right, on the wrong ones  {}", percent(suggested));
    println!("Expected for each wrong label        {expected:.2}");
    println!("\nScore from  Clips  Expected  Wrong");
    for [from, to] in [[0.0, 0.05], [0.05, 0.2], [0.2, 0.5], [0.5, 0.8], [0.8, f32::INFINITY]] {
        let band = Vec::from_iter(rows.iter().filter(|row| (from..to).contains(&row.score)));
        let (expected, wrong) =
            (band.iter().map(|row| row.score).sum::<f32>(), band.iter().filter(|row| row.is_wrong).count());
        println!("{from:>10.2}{:>7}{expected:>10.1}{wrong:>7}", band.len());
    }
    Ok(())
}
