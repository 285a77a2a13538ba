//! What a model is given of a clip: its frames and boxes, their pixels or cached features, and what to learn.

mod augment;
mod cache;
mod examples;
mod extractor;
mod feed;
mod frames;
mod resident;
mod takes;

pub use self::augment::{jitter_boxes, jitter_colours};
pub use self::cache::FeatureCache;
pub use self::examples::{Example, answers, certainly, in_mirror};
pub use self::feed::{Feed, View, with_mirror_image};
pub use self::frames::{FrameLoader, Framing, query_cache_capacity};
pub use self::resident::ResidentFeatures;
pub use self::takes::{Shot, Take};
