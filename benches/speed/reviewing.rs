//! The review loop: how soon a key is answered, whether playing keeps time, and what it all holds.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use egui::{Key, Modifiers};

use crate::ground::{Ground, Size};
use crate::window::Window;
use crate::{memory, quantile, timed};

const KEYS: usize = 200;
/// Between keys. Nobody decides as fast.
const PAUSE: Duration = Duration::from_millis(100);
pub const DIGITS: [Key; 8] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8];

pub fn time(ground: &Ground, size: Size) -> Result<()> {
    let (dataset, run) = ground.reviewed(size)?;
    let mut window = Window::open(ground, &dataset, Some(&run))?;
    window.until(Window::is_at_rest)?;
    let clips = window.workspace()?.labels().len();
    println!("Reviewing {size}, {clips} clips, with a run that is kept up to date");
    let keys = KEYS.min(clips / 3);
    report("A key, until the next clip is drawn", &decide(&mut window, keys)?);
    report("An edit of a player", &edit(&mut window)?);
    window.until(Window::is_at_rest)?;
    if size != Size::Demo {
        watch(&mut window)?;
    }
    println!("    Memory at most: {}", memory("VmHWM"));

    window.press(Modifiers::NONE, Key::Slash);
    window.press(Modifiers::NONE, Key::Escape);
    window.press(Modifiers::COMMAND, Key::T);
    report("A key while training", &decide(&mut window, keys)?);
    ensure!(window.workspace()?.training_job().is_some() || size == Size::Demo, "the training was over too soon");
    println!("    Memory at most, with that training: {}", memory("VmHWM"));
    Ok(())
}

fn report(what: &str, times: &[Duration]) {
    let [median, rare, most] = [0.5, 0.99, 1.0].map(|share| quantile(times, share));
    println!("    {what}: median {median:.1?}, p99 {rare:.1?}, at most {most:.1?}");
}

fn decide(window: &mut Window, keys: usize) -> Result<Vec<Duration>> {
    let press = |key| {
        window.wait(PAUSE);
        let (clip, actions) =
            (window.app.on_screen().map(|(clip, _)| clip), window.workspace()?.journal().action_count());
        let (time, ()) = timed(|| {
            window.press(Modifiers::NONE, key);
            window.until(Window::shows_a_frame)
        })?;
        let has_moved = window.app.on_screen().map(|(clip, _)| clip) != clip;
        ensure!(has_moved && window.workspace()?.journal().action_count() == actions + 1, "a key did nothing");
        Ok(time)
    };
    DIGITS.into_iter().cycle().take(keys).map(press).collect()
}

/// The longest frame after each of some changes to a player's action.
fn edit(window: &mut Window) -> Result<Vec<Duration>> {
    let actions = window.workspace()?.journal().action_count();
    [Key::E, Key::W].into_iter().for_each(|key| window.press(Modifiers::NONE, key));
    let press = |key| {
        window.frames.clear();
        window.press(Modifiers::NONE, key);
        window.wait(4 * PAUSE);
        quantile(&window.frames, 1.0)
    };
    let times = Vec::from_iter(DIGITS.map(press));
    window.press(Modifiers::NONE, Key::Escape);
    ensure!(window.workspace()?.journal().action_count() + 1 >= actions + times.len(), "the edits did nothing");
    Ok(times)
}

/// Plays a clip in 1080p that has not been seen, scrubs through another, and rests.
fn watch(window: &mut Window) -> Result<()> {
    const PLAYED: Duration = Duration::from_secs(5);
    let dataset = window.workspace()?.dataset().clone();
    let mut large = dataset.clips().iter().filter(|clip| dataset.frame_size(clip.id.video).y == 1080).step_by(50);
    let mut find = |window: &mut Window| {
        let id = large.next().map(|clip| clip.id);
        window.press(Modifiers::NONE, Key::Slash);
        window.enter(&id.map(|id| id.to_string()).unwrap_or_default());
        window.until(|window| window.app.on_screen().is_some_and(|(clip, frame)| Some(clip) == id && frame.is_some()))
    };
    find(window)?;
    let (deadline, mut shown) = (Instant::now() + PLAYED, vec![window.app.on_screen()]);
    while window.next_frame(deadline) {
        shown.push(window.app.on_screen());
    }
    shown.dedup();
    let due = PLAYED.as_secs_f32() * dataset.profile().frames.per_second;
    println!("    Playing 1080p for {PLAYED:?}: {} frames of {due}", shown.len());

    find(window)?;
    window.press(Modifiers::NONE, Key::K);
    window.wait(PAUSE);
    let step = |offset| {
        let (time, ()) = timed(|| {
            window.press(Modifiers::NONE, Key::ArrowLeft);
            window.until(|window| window.app.on_screen().is_some_and(|(_, frame)| frame == Some(offset)))
        })?;
        window.wait(Duration::from_millis(40).saturating_sub(time));
        Ok(time)
    };
    report("Scrubbing 1080p backwards, 25 steps a second", &(-20..0).rev().map(step).collect::<Result<Vec<_>>>()?);
    window.wait(Duration::from_secs(8));
    window.frames.clear();
    window.wait(Duration::from_secs(3));
    println!("    Paused for 3s: {} frames drawn", window.frames.len());
    Ok(())
}
