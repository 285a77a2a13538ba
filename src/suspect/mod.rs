//! From evidence (the rally, poses, the ball, predictions) to ranked suggestions with reasons.
//!
//! Each video is a chain of true labels that follows the rally's grammar. The dataset's labels are
//! noisy readings of it, the other evidence adds its own, and a person's decision pins a link down.
//! Nothing here changes a label.

mod evidence;
mod grammar;
mod labeller;
mod queue;
mod reason;
mod touches;

pub use self::evidence::{Evidence, Opinion, read_ball, read_ball_of};
pub use self::queue::{Queue, Suspect, along_the_rally};
pub use self::reason::{Suggestion, WORTH_A_LOOK};
pub use self::touches::{Arrival, Departure, KeyTouch, Touch, find_touches, key_touch, nearest_to_key};
