//! The glyphs of `assets/fonts/Phosphor.ttf`, which is cut down to these.

pub const BALL: &str = "\u{E726}";
pub const BROKEN_LINK: &str = "\u{E2E4}";
pub const CARET_DOWN: &str = "\u{E136}";
pub const CARET_LEFT: &str = "\u{E138}";
pub const CARET_RIGHT: &str = "\u{E13A}";
pub const CHECK: &str = "\u{E182}";
pub const CLOSE: &str = "\u{E4F6}";
pub const CPU: &str = "\u{E610}";
pub const DISPUTE: &str = "\u{E2DE}";
pub const EXCLUDE: &str = "\u{E3DE}";
pub const FILTER: &str = "\u{E268}";
pub const FIT: &str = "\u{E1D0}";
pub const GRID: &str = "\u{E464}";
pub const KEY_FRAME: &str = "\u{E1D8}";
pub const LOOP: &str = "\u{E3F6}";
pub const PAUSE: &str = "\u{E39E}";
pub const PENCIL: &str = "\u{E3B4}";
pub const PLAY: &str = "\u{E3D0}";
pub const QUESTION: &str = "\u{E3E8}";
pub const SEARCH: &str = "\u{E30C}";
pub const USER: &str = "\u{E4C2}";
pub const WARNING: &str = "\u{E4E0}";
