//! A dataset with some players and ball positions put right. Its files stay as they are.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::geometry::{parse_box, parse_point};
use super::tracks::match_to_players;
use super::{BoundingBox, Clip, Dataset, MAX_PLAYERS, Media, Player, PlayerAction, Profile, Side};

const ADDED: &str = "new-";

/// Names a player within a clip. One of the dataset's own goes by their box there, as the order in a
/// line means nothing and may differ between copies. One who was added has a random name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PlayerId(String);

impl PlayerId {
    /// For a player who is being added.
    pub fn random() -> Self {
        Self(format!("{ADDED}{:08x}", rand::random::<u32>()))
    }

    /// Whether the dataset itself lacks this player.
    pub fn is_added(&self) -> bool {
        self.0.starts_with(ADDED)
    }

    /// Tells people who is meant, by the top left corner of their box in the dataset.
    pub fn in_words(&self) -> String {
        match Vec::from_iter(self.0.split(','))[..] {
            [x, y, ..] => format!("the player at {x}, {y}"),
            _ => "an added player".into(),
        }
    }

    /// The player's box, action and team.
    pub(crate) fn parts(&self) -> [Part; 3] {
        [Part::Box, Part::Action, Part::Team].map(|part| part(self.clone()))
    }

    fn of_each(players: &[Player]) -> Vec<Self> {
        let id = |(place, player): (usize, &Player)| {
            let twins = players[..place].iter().filter(|other| other.bounds == player.bounds).count();
            Self(if twins == 0 { player.bounds.to_string() } else { format!("{}#{}", player.bounds, twins + 1) })
        };
        players.iter().enumerate().map(id).collect()
    }
}

/// Something about a clip that can be put right, besides its label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A player's box in the key frame.
    Box(PlayerId),
    /// What a player is doing.
    Action(PlayerId),
    /// A player's team.
    Team(PlayerId),
    /// The ball, at an offset from the key frame.
    Ball(i32),
}

/// What a [`Part`] is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// There is no such player, or the ball is out of sight.
    Absent,
    /// A box.
    Box(BoundingBox),
    /// An action.
    Action(PlayerAction),
    /// A team.
    Team(Side),
    /// The ball's position.
    Point(Vec2),
}

/// The parts of a clip that are not as the dataset has them.
pub type Amendments = BTreeMap<Part, Value>;

/// What an amended clip keeps of the one in the files.
#[derive(Debug, PartialEq)]
pub struct Amended {
    stored: Arc<[Player]>,
    amendments: Amendments,
    /// For each player that it has now, with their place among the stored ones.
    ids: Vec<(PlayerId, Option<usize>)>,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Box(player) => write!(f, "box:{}", player.0),
            Self::Action(player) => write!(f, "action:{}", player.0),
            Self::Team(player) => write!(f, "team:{}", player.0),
            Self::Ball(offset) => write!(f, "ball:{offset}"),
        }
    }
}

impl Part {
    /// Reads what its `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once(':')? {
            ("box", player) => Some(Self::Box(PlayerId(player.into()))),
            ("action", player) => Some(Self::Action(PlayerId(player.into()))),
            ("team", player) => Some(Self::Team(PlayerId(player.into()))),
            ("ball", offset) => offset.parse().ok().map(Self::Ball),
            _ => None,
        }
    }

    /// Reads one of its values, as [`Value::spelling`] writes it.
    pub fn parse_value(&self, text: &str, profile: &Profile) -> Result<Value, String> {
        let side = || Side::BOTH.into_iter().find(|side| side.to_string() == text);
        let value = match (self, &Vec::from_iter(text.split(','))[..]) {
            (Self::Box(_) | Self::Ball(_), ["none"]) => Some(Value::Absent),
            (Self::Box(_), &[x, y, width, height]) => Some(Value::Box(parse_box([x, y, width, height])?)),
            (Self::Ball(_), [x, y]) => Some(Value::Point(parse_point(x, y)?)),
            (Self::Action(_), _) => Some(Value::Action(profile.parse_action(text)?)),
            (Self::Team(_), _) => side().map(Value::Team),
            _ => None,
        };
        value.ok_or_else(|| format!("{} is no value for {self}", crate::files::quoted(text)))
    }

    /// Whom it is about, unless that is the ball.
    pub fn player(&self) -> Option<&PlayerId> {
        match self {
            Self::Box(player) | Self::Action(player) | Self::Team(player) => Some(player),
            Self::Ball(_) => None,
        }
    }
}

impl Value {
    /// As files have it.
    pub fn spelling(self, profile: &Profile) -> String {
        match self {
            Self::Absent => "none".into(),
            Self::Box(bounds) => bounds.to_string(),
            Self::Action(action) => profile.action_name(action).into(),
            Self::Team(side) => side.to_string(),
            Self::Point(point) => format!("{},{}", point.x, point.y),
        }
    }
}

impl Clip {
    /// As the dataset's files have it.
    pub fn stored(&self) -> Cow<'_, Self> {
        self.amended.as_ref().map_or(Cow::Borrowed(self), |amended| {
            Cow::Owned(Self { players: amended.stored.clone(), amended: None, ..*self })
        })
    }

    /// How it differs from that.
    pub fn amendments(&self) -> &Amendments {
        static NONE: Amendments = Amendments::new();
        self.amended.as_ref().map_or(&NONE, |amended| &amended.amendments)
    }

    /// The name of each of its players.
    pub fn player_ids(&self) -> Vec<PlayerId> {
        self.amended.as_ref().map_or_else(
            || PlayerId::of_each(&self.players),
            |amended| amended.ids.iter().map(|(id, _)| id.clone()).collect(),
        )
    }

    /// Identifies the amendments to its players; 0 if there are none.
    pub fn players_stamp(&self, profile: &Profile) -> u32 {
        let of_players = self.amendments().iter().filter(|(part, _)| part.player().is_some());
        of_players.fold(0, |stamp, (part, value)| {
            crc32c::crc32c_append(stamp, format!("{part}={}", value.spelling(profile)).as_bytes())
        })
    }

    /// The stored clip with these amendments. Those that change nothing, or are about nobody, are dropped.
    pub fn with(&self, wanted: &Amendments) -> Self {
        let stored = self.stored();
        let own = PlayerId::of_each(&stored.players).into_iter().zip((0..).map(Some));
        let added = BTreeSet::from_iter(wanted.keys().filter_map(Part::player).filter(|id| id.is_added()));
        let mut amendments = Amendments::from_iter(
            wanted.iter().filter(|(part, _)| part.player().is_none()).map(|(part, &value)| (part.clone(), value)),
        );
        let (mut players, mut ids) = (Vec::new(), Vec::new());
        for (id, place) in own.chain(added.into_iter().map(|id| (id.clone(), None))) {
            let before: Option<Player> = place.map(|place: usize| stored.players[place]);
            let parts = id.parts();
            let unchanged = [
                before.map(|player| Value::Box(player.bounds)),
                before.map(|player| Value::Action(player.action)),
                None,
            ];
            let values: [_; 3] = std::array::from_fn(|part| wanted.get(&parts[part]).copied().or(unchanged[part]));
            let [Some(Value::Box(bounds)), Some(Value::Action(action)), team] = values else {
                amendments.extend(before.map(|_| (parts[0].clone(), Value::Absent)));
                continue;
            };
            // A dataset that was exported with this player already has them.
            if before.is_none()
                && (players.len() >= MAX_PLAYERS || stored.players.iter().any(|other| other.bounds == bounds))
            {
                continue;
            }
            let changed =
                parts.into_iter().zip(values).zip(unchanged).filter(|((_, value), unchanged)| value != unchanged);
            amendments.extend(changed.filter_map(|((part, value), _)| Some((part, value?))));
            let team = Side::BOTH.into_iter().find(|&side| team == Some(Value::Team(side)));
            players.push(Player { bounds, action, team });
            ids.push((id, place));
        }
        let amended =
            (!amendments.is_empty()).then(|| Arc::new(Amended { stored: stored.players.clone(), amendments, ids }));
        Self { players: players.into(), amended, ..*self }
    }
}

impl Media {
    /// A stored clip's media, as it is for the amended `clip`. Tracks stay with their players: a deleted
    /// player's goes, a moved box replaces the track's in the key frame, and an added player takes up a stranger's.
    /// The line between the teams stays, so that an edit to one player moves no other.
    pub fn amended(mut self, clip: &Clip) -> Self {
        let Some(amended) = &clip.amended else { return self };
        let place_now = |stored: usize| amended.ids.iter().position(|(_, place)| *place == Some(stored));
        self.tracks.retain(|track| track.player.is_none_or(|stored| place_now(stored).is_some()));
        self.tracks.iter_mut().for_each(|track| track.player = track.player.and_then(place_now));
        match_to_players(&mut self.tracks, clip);
        for track in &mut self.tracks {
            let moved = track
                .player
                .filter(|&player| amended.amendments.contains_key(&Part::Box(amended.ids[player].0.clone())));
            track.boxes.extend(moved.map(|player| (0, clip.players[player].bounds)));
        }
        for (part, value) in &amended.amendments {
            match (part, value) {
                (Part::Ball(offset), _) if !self.offsets.contains(offset) => {}
                (&Part::Ball(offset), &Value::Point(point)) => self.ball.place(offset, Some(point)),
                (&Part::Ball(offset), _) => self.ball.place(offset, None),
                _ => {}
            }
        }
        self
    }
}

impl Dataset {
    /// This dataset with other amendments for some clips, given by index. It is the very same one if they change nothing.
    pub fn amended<'a>(self: &Arc<Self>, wanted: impl IntoIterator<Item = (usize, &'a Amendments)>) -> Arc<Self> {
        let mut amended = self.clone();
        for (index, wanted) in wanted.into_iter().filter(|&(index, wanted)| self.clips[index].amendments() != wanted) {
            let clip = self.clips[index].with(wanted);
            if clip != self.clips[index] {
                Arc::make_mut(&mut amended).clips[index] = clip;
            }
        }
        amended
    }

    /// The indices of the clips that are amended otherwise than in another version of this dataset.
    pub fn amended_since<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        (0..self.clips.len()).filter(|&index| self.clips[index].amendments() != other.clips[index].amendments())
    }

    /// Those of them whose players differ.
    pub fn recast_since<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        self.amended_since(other).filter(|&index| self.clips[index].players != other.clips[index].players)
    }
}
