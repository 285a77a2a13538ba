//! How Sideout looks, in the window and in the pictures that it writes: the theme, and what is drawn over a frame.

pub mod icons;
pub mod overlay;
pub mod pictures;
mod raster;
mod render;
pub mod theme;

pub use self::render::render;
