//! The shapes that a player's body takes.

use glam::{Vec3, vec3};

/// What a player is doing at a moment of the script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Stand,
    /// Crouched in defence.
    Ready,
    /// At the net with hands up.
    Wait,
    Bump,
    Dive,
    Overhand,
    /// An attack played softly with the fingers, which looks like a set.
    Tip,
    Spike,
    /// A ball swung over from the ground, which looks like a spike.
    Roll,
    Block,
    /// A hitter who jumps without the ball.
    Decoy,
    Cheer,
}

/// Joints in metres: x forwards, y to the player's left, z up. Limbs are left, then right.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub pelvis: Vec3,
    pub neck: Vec3,
    pub elbows: [Vec3; 2],
    pub hands: [Vec3; 2],
    pub knees: [Vec3; 2],
    pub feet: [Vec3; 2],
}

/// Forwards and up.
type Joint = (f32, f32);

impl Pose {
    fn new(pelvis: Joint, neck: Joint, [elbows, hands, knees, feet]: [[Joint; 2]; 4], hands_apart: f32) -> Self {
        let pair =
            |[left, right]: [Joint; 2], apart: f32| [vec3(left.0, apart, left.1), vec3(right.0, -apart, right.1)];
        Self {
            pelvis: vec3(pelvis.0, 0.0, pelvis.1),
            neck: vec3(neck.0, 0.0, neck.1),
            elbows: pair(elbows, 0.12 + hands_apart / 2.0),
            hands: pair(hands, hands_apart),
            knees: pair(knees, 0.15),
            feet: pair(feet, 0.19),
        }
    }

    /// A running stride; `swing` goes from -1 to 1 and back.
    pub fn running(swing: f32) -> Self {
        let both = |joint: &dyn Fn(f32) -> Joint| [joint(swing), joint(-swing)];
        let limbs = [
            both(&|s| (0.1 - 0.2 * s, 1.2)),
            both(&|s| (0.32 - 0.25 * s, 1.12 - 0.1 * s)),
            both(&|s| (0.14 + 0.26 * s, 0.54)),
            both(&|s| (-0.08 + 0.42 * s, 0.1 - 0.06 * s)),
        ];
        Self::new((0.0, 0.95), (0.16, 1.5), limbs, 0.26)
    }

    pub fn head(&self) -> Vec3 {
        self.neck + (self.neck - self.pelvis).normalize_or_zero() * 0.2
    }

    pub fn joints(&self) -> impl Iterator<Item = Vec3> + use<> {
        let limbs = [self.elbows, self.hands, self.knees, self.feet];
        [self.pelvis, self.neck, self.head()].into_iter().chain(limbs.into_iter().flatten())
    }

    fn zip(self, other: Self, join: impl Fn(Vec3, Vec3) -> Vec3) -> Self {
        let pair = |a: [Vec3; 2], b: [Vec3; 2]| [join(a[0], b[0]), join(a[1], b[1])];
        Self {
            pelvis: join(self.pelvis, other.pelvis),
            neck: join(self.neck, other.neck),
            elbows: pair(self.elbows, other.elbows),
            hands: pair(self.hands, other.hands),
            knees: pair(self.knees, other.knees),
            feet: pair(self.feet, other.feet),
        }
    }

    pub fn blend(self, other: Self, amount: f32) -> Self {
        self.zip(other, |a, b| a.lerp(b, amount))
    }

    pub fn map(self, change: impl Fn(Vec3) -> Vec3) -> Self {
        self.zip(self, |joint, _| change(joint))
    }
}

impl Stance {
    /// Each arm of the match lists the pelvis, the neck, then elbows, hands, knees and feet.
    #[rustfmt::skip]
    pub fn pose(self) -> Pose {
        let straight_legs = ([(0.09, 0.53), (0.0, 0.53)], [(0.1, 0.05), (-0.1, 0.05)]);
        let bent_legs = ([(0.34, 0.48), (0.1, 0.44)], [(0.26, 0.05), (-0.26, 0.05)]);
        let flying_legs = ([(0.1, 0.55), (0.02, 0.55)], [(-0.12, 0.1), (-0.3, 0.22)]);
        let (pelvis, neck, elbows, hands, (knees, feet), hands_apart) = match self {
            Self::Stand => ((0.0, 1.0), (0.03, 1.58), [(0.04, 1.24), (-0.05, 1.24)], [(0.14, 0.97), (0.02, 0.95)], straight_legs, 0.28),
            Self::Ready => ((-0.1, 0.8), (0.22, 1.3), [(0.28, 1.0), (0.2, 1.0)], [(0.54, 0.92), (0.46, 0.88)], bent_legs, 0.3),
            Self::Wait => ((-0.04, 0.96), (0.02, 1.54), [(0.2, 1.36); 2], [(0.26, 1.7); 2], straight_legs, 0.27),
            Self::Bump => ((-0.16, 0.68), (0.2, 1.14), [(0.46, 0.94); 2], [(0.76, 0.8); 2], bent_legs, 0.03),
            Self::Dive => ((-0.1, 0.3), (0.46, 0.44), [(0.76, 0.34); 2], [(1.06, 0.28); 2], ([(-0.5, 0.16), (-0.42, 0.1)], [(-0.95, 0.3), (-0.9, 0.08)]), 0.05),
            Self::Overhand | Self::Tip => ((0.0, 0.97), (-0.03, 1.55), [(0.2, 1.8); 2], [(0.16, 2.12); 2], straight_legs, 0.1),
            Self::Spike => ((0.04, 1.0), (0.04, 1.58), [(0.26, 1.36), (0.1, 1.92)], [(0.3, 1.1), (0.3, 2.2)], flying_legs, 0.2),
            Self::Roll => ((0.0, 0.98), (-0.04, 1.56), [(0.26, 1.46), (0.04, 1.9)], [(0.44, 1.3), (0.22, 2.18)], straight_legs, 0.2),
            Self::Block => ((-0.04, 1.0), (0.03, 1.58), [(0.12, 1.92); 2], [(0.24, 2.24); 2], straight_legs, 0.17),
            Self::Decoy => ((0.04, 1.0), (-0.04, 1.57), [(0.22, 1.8), (-0.3, 1.7)], [(0.36, 2.06), (-0.16, 1.96)], flying_legs, 0.24),
            Self::Cheer => ((0.0, 1.0), (0.0, 1.58), [(0.2, 1.78), (-0.16, 1.78)], [(0.3, 2.08), (-0.24, 2.08)], straight_legs, 0.42),
        };
        Pose::new(pelvis, neck, [elbows, hands, knees, feet], hands_apart)
    }

    /// How high the player is off the ground, in metres.
    pub fn jump(self) -> f32 {
        match self {
            Self::Spike => 0.8,
            Self::Block | Self::Decoy => 0.55,
            Self::Tip => 0.5,
            Self::Cheer => 0.1,
            _ => 0.0,
        }
    }

    /// The action that a labeller would write for it, if it is more than standing or moving.
    pub fn action(self) -> Option<&'static str> {
        match self {
            Self::Stand | Self::Ready | Self::Cheer => None,
            Self::Wait => Some("waiting"),
            Self::Bump => Some("digging"),
            Self::Dive => Some("falling"),
            Self::Overhand | Self::Tip => Some("setting"),
            Self::Spike | Self::Roll => Some("spiking"),
            Self::Block => Some("blocking"),
            Self::Decoy => Some("jumping"),
        }
    }
}
