//! Which frame of a clip is on screen.

use egui::Context;

use super::{Frame, Loader};
use crate::app::command::Watch;
use crate::dataset::{Media, Profile};

const SPEEDS: [f64; 3] = [1.0, 0.5, 0.25];

pub struct Playback {
    pub is_playing: bool,
    pub loops: bool,
    speed: usize,
    /// Where the playhead should be, as an offset from the key frame.
    wanted: i32,
    /// Where it is. Overlays are drawn for this frame, so that they always match the picture.
    shown: Option<i32>,
    /// When, by egui's clock, the next frame is due.
    due: Option<f64>,
}

impl Default for Playback {
    fn default() -> Self {
        Self { is_playing: true, loops: true, speed: 0, wanted: i32::MIN, shown: None, due: None }
    }
}

impl Playback {
    /// Plays a new clip from its start.
    pub fn restart(&mut self) {
        *self = Self { loops: self.loops, speed: self.speed, ..Self::default() };
    }

    pub fn speed(&self) -> f64 {
        SPEEDS[self.speed]
    }

    pub fn wanted(&self) -> i32 {
        self.wanted
    }

    pub fn shown(&self) -> Option<i32> {
        self.shown
    }

    /// The frame that is on screen or, after a step, is about to be.
    pub fn aim(&self, media: &Media) -> i32 {
        let (first, last) = media.span().into_inner();
        self.shown.filter(|_| self.is_playing).unwrap_or(self.wanted).clamp(first, last)
    }

    pub fn pause_at(&mut self, offset: i32) {
        (self.is_playing, self.wanted, self.due) = (false, offset, None);
    }

    pub fn control(&mut self, control: Watch) {
        // While playing, the wanted frame is already the one after that on screen.
        let here = self.shown.filter(|_| self.is_playing).unwrap_or(self.wanted);
        match control {
            Watch::PlayOrPause if self.is_playing => self.pause_at(here),
            Watch::PlayOrPause => (self.is_playing, self.wanted) = (true, here.saturating_add(1)),
            Watch::StepBack => self.pause_at(here.saturating_sub(1)),
            Watch::StepForward => self.pause_at(here.saturating_add(1)),
            Watch::KeyFrame => self.pause_at(0),
            Watch::Speed => self.speed = (self.speed + 1) % SPEEDS.len(),
            Watch::Loop => self.loops = !self.loops,
            _ => {}
        }
    }

    /// Moves the playhead as time demands, and gives the picture to show, if the clip has one there.
    /// A frame that is not decoded yet is waited for, not skipped.
    pub fn advance(
        &mut self,
        ctx: &Context,
        clip: usize,
        media: &Media,
        loader: &Loader,
        profile: &Profile,
    ) -> Option<Frame> {
        let (first, last) = media.span().into_inner();
        let (now, period) =
            (ctx.input(|input| input.time), 1.0 / (f64::from(profile.frames.per_second) * self.speed()));
        let after = |offset: i32| if offset < last { offset + 1 } else { first };
        let is_ready = |offset: i32| !media.frames.contains(&offset) || loader.frame(clip, offset).is_some();
        self.wanted = if self.is_playing && self.wanted > last { first } else { self.wanted.clamp(first, last) };

        // A display that refreshes slower than the clip plays must skip frames to keep time.
        while is_ready(self.wanted) && self.due.is_none_or(|due| now >= due) {
            self.shown = Some(self.wanted);
            if !self.is_playing {
                break;
            }
            if first == last || (self.wanted == last && !self.loops) {
                self.pause_at(self.wanted);
                break;
            }
            let on_schedule = self.due.filter(|due| now - due < 3.0 * period).unwrap_or(now);
            (self.wanted, self.due) = (after(self.wanted), Some(on_schedule + period));
        }
        match self.due {
            // The loader wakes the window when the frame comes, and the clock starts again then.
            Some(due) if now >= due => self.due = None,
            Some(due) => ctx.request_repaint_after_secs((due - now) as f32 + ctx.input(|input| input.predicted_dt)),
            None => {}
        }
        loader.frame(clip, self.shown?)
    }
}
