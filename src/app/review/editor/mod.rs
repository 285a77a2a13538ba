//! Putting players and the ball right. A change is a draft while it is dragged or typed, and then one action.

mod canvas;
mod panel;

use std::borrow::Cow;

use glam::Vec2;

use crate::app::command::{Editing, Tool};
use crate::dataset::{Amendments, BoundingBox, Clip, Media, Part, Player, PlayerId, Profile, Value};
use crate::relabel::Amendment;

/// In pixels. A smaller box could not be grabbed again.
const LEAST_SIDE: f32 = 4.0;

#[derive(Default)]
pub struct Editor {
    tool: Tool,
    selected: Option<PlayerId>,
    /// With its clip's index.
    draft: Option<(usize, Amendments)>,
    grip: Option<canvas::Grip>,
    wants_typing: bool,
    /// The frame that it needs to have on screen.
    pub wanted_frame: Option<i32>,
}

/// What is being edited.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub index: usize,
    /// With the draft.
    pub clip: &'a Clip,
    pub media: &'a Media,
    /// The frame on screen.
    pub offset: i32,
    pub profile: &'a Profile,
}

impl Subject<'_> {
    /// In whole pixels and inside the frame, as the dataset's files have them.
    fn boxed(&self, id: &PlayerId, bounds: BoundingBox) -> (Part, Value) {
        let bounds = BoundingBox { min: bounds.min.round(), size: bounds.size.round() }.within(self.media.size);
        let size = bounds.size.max(Vec2::splat(LEAST_SIDE));
        (Part::Box(id.clone()), Value::Box(BoundingBox { min: bounds.min.min(self.media.size - size), size }))
    }

    /// Never at the very corner, which in a ball file means out of sight.
    fn ball_at(&self, point: Vec2) -> (Part, Value) {
        (Part::Ball(self.offset), Value::Point(point.round().min(self.media.size).max(Vec2::ONE)))
    }

    fn new_player(&self, id: &PlayerId, bounds: BoundingBox) -> Amendments {
        let actions = || self.profile.player_actions();
        let action = actions().filter(|&action| self.profile.is_idle(action)).last().or(actions().next());
        let action = action.map(|action| (Part::Action(id.clone()), Value::Action(action)));
        [self.boxed(id, bounds)].into_iter().chain(action).collect()
    }

    /// A box of the players' mean size.
    fn usual_box(&self, centre: Vec2) -> BoundingBox {
        let sizes = self.clip.players.iter().map(|player| player.bounds.size);
        let size = sizes.reduce(|sum, size| sum + size).map(|sum| sum / self.clip.players.len() as f32);
        let size = size.unwrap_or(self.media.size / Vec2::new(20.0, 6.0));
        BoundingBox { min: centre - size / 2.0, size }
    }
}

impl Editor {
    /// A clip as it would be with the draft.
    pub fn drafted<'a>(&self, index: usize, clip: &'a Clip) -> Cow<'a, Clip> {
        match &self.draft {
            Some((other, draft)) if *other == index => {
                Cow::Owned(clip.with(&clip.amendments().clone().into_iter().chain(draft.clone()).collect()))
            }
            _ => Cow::Borrowed(clip),
        }
    }

    /// Whether a command has anything to act on.
    pub fn allows(&self, command: Editing, clip: &Clip, profile: &Profile) -> bool {
        let has_player = self.player(clip).is_some();
        match command {
            Editing::Use(tool) => tool != Tool::Ball || profile.has_ball(),
            Editing::Next | Editing::Previous => !clip.players.is_empty(),
            Editing::Place => self.tool != Tool::Select,
            Editing::Action(_) => has_player,
            Editing::FlipTeam => has_player && profile.team_size.is_some(),
            Editing::Remove | Editing::Type => has_player || self.tool == Tool::Ball,
            Editing::Reset => !clip.amendments().is_empty(),
            Editing::Done => true,
        }
    }

    /// Carries out a command, and gives what is to be recorded.
    pub fn run(&mut self, command: Editing, subject: Subject) -> Vec<Amendment> {
        let Subject { index, clip, media, offset, .. } = subject;
        let mut changes = Amendments::new();
        match (command, self.player(clip)) {
            (Editing::Use(tool), _) => self.take(tool),
            (Editing::Type, _) => self.wants_typing = true,
            (Editing::Next | Editing::Previous, _) => self.select_beside(clip, command == Editing::Next),
            (Editing::Place, _) if self.tool == Tool::Ball => {
                let seen = media.ball.stretches().concat().into_iter().min_by_key(|(other, _)| other.abs_diff(offset));
                changes.extend([subject.ball_at(seen.map_or(media.size / 2.0, |(_, point)| point))]);
            }
            (Editing::Place, _) => {
                changes = subject.new_player(&self.select(PlayerId::random()), subject.usual_box(media.size / 2.0));
            }
            (Editing::Remove, _) if self.tool == Tool::Ball => _ = changes.insert(Part::Ball(offset), Value::Absent),
            (Editing::Remove, Some((id, _))) => _ = changes.insert(Part::Box(id), Value::Absent),
            (Editing::Action(action), Some((id, _))) => _ = changes.insert(Part::Action(id), Value::Action(action)),
            (Editing::FlipTeam, Some((id, player))) => {
                changes.extend(media.team_of(&player).map(|side| (Part::Team(id), Value::Team(side.opposite()))));
            }
            _ => {}
        }
        changes.retain(|part, value| value_of(part, subject) != Some(*value));
        amendments(index, changes)
    }

    fn take(&mut self, tool: Tool) {
        self.tool = tool;
        self.wanted_frame = (tool != Tool::Ball).then_some(0);
    }

    fn select(&mut self, id: PlayerId) -> PlayerId {
        self.take(Tool::Select);
        self.selected.insert(id).clone()
    }

    /// Goes through the players from left to right, or back.
    fn select_beside(&mut self, clip: &Clip, forwards: bool) {
        let mut players = Vec::from_iter(clip.player_ids().into_iter().zip(clip.players.iter()));
        players.sort_by(|a, b| a.1.bounds.centre().x.total_cmp(&b.1.bounds.centre().x));
        if !forwards {
            players.reverse();
        }
        let next = players.iter().position(|(id, _)| Some(id) == self.selected.as_ref()).map_or(0, |place| place + 1);
        if let Some((id, _)) = players.get(next).or(players.first()) {
            self.select(id.clone());
        }
    }

    /// The selected player, if this clip has them.
    fn player(&self, clip: &Clip) -> Option<(PlayerId, Player)> {
        let mut players = clip.player_ids().into_iter().zip(clip.players.iter().copied());
        players.find(|(id, _)| Some(id) == self.selected.as_ref() && self.tool == Tool::Select)
    }

    /// Ends the draft, and gives what is to be recorded.
    pub fn finish(&mut self) -> Vec<Amendment> {
        self.grip = None;
        self.draft.take().map(|(index, draft)| amendments(index, draft)).unwrap_or_default()
    }
}

/// What the ball or a player's action is now, so that setting it again records nothing.
fn value_of(part: &Part, Subject { clip, media, .. }: Subject) -> Option<Value> {
    match part {
        Part::Ball(offset) => Some(media.ball.at(*offset).map_or(Value::Absent, Value::Point)),
        Part::Action(id) => {
            let place = clip.player_ids().iter().position(|other| other == id)?;
            Some(Value::Action(clip.players[place].action))
        }
        _ => None,
    }
}

fn amendments(clip: usize, changes: Amendments) -> Vec<Amendment> {
    changes.into_iter().map(|(part, value)| Amendment { clip, part, value: Some(value) }).collect()
}
