//! Boxes in a frame's pixels.

use glam::Vec2;

/// An upright rectangle, in pixels from the frame's top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoundingBox {
    /// The top left corner.
    pub min: Vec2,
    /// Width and height.
    pub size: Vec2,
}

impl BoundingBox {
    /// From the top left and bottom right corners.
    pub fn from_corners(min: Vec2, max: Vec2) -> Self {
        Self { min, size: max - min }
    }

    /// The bottom right corner.
    pub fn max(self) -> Vec2 {
        self.min + self.size
    }

    /// The middle.
    pub fn centre(self) -> Vec2 {
        self.min + self.size / 2.0
    }

    /// Intersection over union; 0 for boxes with no area.
    pub fn overlap(self, other: Self) -> f32 {
        let shared = (self.max().min(other.max()) - self.min.max(other.min)).max(Vec2::ZERO).element_product();
        let union = self.size.element_product() + other.size.element_product() - shared;
        if union > 0.0 { shared / union } else { 0.0 }
    }

    /// The part of it that lies in a frame of this size.
    pub fn within(self, frame: Vec2) -> Self {
        let min = self.min.clamp(Vec2::ZERO, frame);
        Self::from_corners(min, self.max().clamp(min, frame))
    }

    /// The same size, moved as little as it takes to lie in such a frame.
    pub fn shifted_into(self, frame: Vec2) -> Self {
        Self { min: self.min.min(frame - self.size).max(Vec2::ZERO), ..self }
    }

    /// The same box in the mirror image of a frame that is `width` wide.
    pub fn mirrored(self, width: f32) -> Self {
        Self { min: Vec2::new(width - self.max().x, self.min.y), ..self }
    }
}

impl std::fmt::Display for BoundingBox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{},{},{},{}", self.min.x, self.min.y, self.size.x, self.size.y)
    }
}

/// Reads `x y width height`.
pub(super) fn parse_box([x, y, width, height]: [&str; 4]) -> Result<BoundingBox, String> {
    let bounds = BoundingBox { min: parse_point(x, y)?, size: parse_point(width, height)? };
    if bounds.size.min_element() < 0.0 { Err("the box has a negative width or height".into()) } else { Ok(bounds) }
}

/// Reads two pixel coordinates.
pub(super) fn parse_point(x: &str, y: &str) -> Result<Vec2, String> {
    const MAX_PIXELS: f32 = 100_000.0;
    let parse = |word: &str| {
        let value = word.parse::<f32>().ok().filter(|value| value.abs() <= MAX_PIXELS);
        value.ok_or_else(|| format!("{} is not a pixel coordinate", crate::files::quoted(word)))
    };
    Ok(Vec2::new(parse(x)?, parse(y)?))
}
