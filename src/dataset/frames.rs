//! A clip's frames: which of them exist, their size, and their pixels.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::{DirEntry, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use glam::UVec2;
use image::{DynamicImage, RgbImage, RgbaImage};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{ClipId, Dataset};
use crate::files::{Problem, check_size, read_bytes, within_size};

/// The longest side that a frame may have, in pixels.
pub const MAX_FRAME_SIDE: u32 = 8192;
const MAX_JPEG_BYTES: u64 = 128 << 20;

impl Dataset {
    /// The offsets of the frames that exist.
    pub(super) fn frames_of(&self, clip: ClipId) -> Vec<i32> {
        let offsets = self.profile.frames.offsets();
        match self.painter() {
            Some(_) => offsets.collect(),
            // One look at the folder, where it has only this clip's frames, spares one for each.
            None if self.profile.files.folder_per_clip => {
                let entries = std::fs::read_dir(self.layout.frames_folder(clip)).into_iter().flatten().flatten();
                let is_plain = |entry: &DirEntry| entry.file_type().is_ok_and(|kind| kind.is_file());
                let names = HashMap::<_, _>::from_iter(entries.map(|entry| (entry.file_name(), is_plain(&entry))));
                let lower = |name: &OsString| *name == name.to_ascii_lowercase();
                // Only the file system knows where a link leads, and whether letter case counts.
                let is_sure = names.iter().all(|(name, &is_plain)| is_plain && lower(name));
                let is_there = |&offset: &i32| match is_sure {
                    true => !names.is_empty() && names.contains_key(OsStr::new(&self.layout.frame_name(clip, offset))),
                    false => self.layout.frame_file(clip, offset).is_file(),
                };
                offsets.filter(is_there).collect()
            }
            None => offsets.filter(|&offset| self.layout.frame_file(clip, offset).is_file()).collect(),
        }
    }

    /// Whether any of a clip's frames is there, which in a partial download few are.
    pub fn has_frames(&self, clip: ClipId) -> bool {
        !self.frames_of(clip).is_empty()
    }

    pub(super) fn size_of_frames(&self, clip: ClipId, frames: &[i32]) -> Option<UVec2> {
        if self.painter().is_some() {
            return None;
        }
        let size = |&offset: &i32| {
            let path = self.layout.frame_file(clip, offset);
            // The image crate reads a whole JPEG to find its size.
            check_size(&path, MAX_JPEG_BYTES).ok()?;
            image::image_dimensions(path).ok()
        };
        frames.iter().find_map(size).map(UVec2::from).filter(|size| size.min_element() > 0)
    }

    /// The size of a video's frames: that of the first one found, else what the profile expects.
    pub fn frame_size(&self, video: u32) -> UVec2 {
        let measure = || {
            let mut clips = self.clips[self.video_range(video)].iter();
            clips.find_map(|clip| self.size_of_frames(clip.id, &self.frames_of(clip.id)))
        };
        let measured = self.frame_sizes.get(&video).and_then(|size| *size.get_or_init(measure));
        measured.unwrap_or_else(|| self.profile.frame_size(video))
    }

    /// Decodes one frame, given by its offset from the key frame.
    pub fn frame(&self, clip: ClipId, offset: i32) -> Result<RgbaImage, Problem> {
        if let Some(painter) = self.painter() {
            return Ok(painter.paint(clip.video, clip.frame as i32 + offset));
        }
        let path = self.layout.frame_file(clip, offset);
        self.frame_stamp(clip, offset)?;
        let (bytes, side) = (read_bytes(&path, MAX_JPEG_BYTES)?, MAX_FRAME_SIDE as usize);
        // Straight to RGBA, which the image crate makes in a second pass.
        let options = DecoderOptions::default().set_strict_mode(false).jpeg_set_out_colorspace(ColorSpace::RGBA);
        let mut decoder =
            JpegDecoder::new_with_options(ZCursor::new(&bytes), options.set_max_width(side).set_max_height(side));
        let unreadable = |why: &dyn Display| {
            Problem::new(&path, format!("not a readable JPEG of at most {MAX_FRAME_SIDE} pixels a side: {why}"))
        };
        decoder.decode_headers().map_err(|error| unreadable(&error))?;
        // The decoder cannot add an alpha channel to what is stored as RGB.
        let is_rgb = decoder.input_colorspace() == Some(ColorSpace::RGB);
        if is_rgb {
            decoder.set_options(decoder.options().jpeg_set_out_colorspace(ColorSpace::RGB));
        }
        let pixels = decoder.decode().map_err(|error| unreadable(&error))?;
        let [width, height] = <[usize; 2]>::from(decoder.dimensions().unwrap_or_default()).map(|side| side as u32);
        let image = match is_rgb {
            true => RgbImage::from_vec(width, height, pixels).map(|image| DynamicImage::from(image).into_rgba8()),
            false => RgbaImage::from_vec(width, height, pixels),
        };
        image.ok_or_else(|| unreadable(&"its colours are of an unknown kind"))
    }

    /// A few bytes that change whenever a frame does, and stay the same when it is copied.
    /// Fails if the frame is not a whole JPEG.
    pub fn frame_stamp(&self, clip: ClipId, offset: i32) -> Result<Vec<u8>, Problem> {
        let file = self.layout.frame_file(clip, offset);
        match self.painter() {
            Some(painter) => Ok(format!("{} {clip} {offset}", painter.stamp()).into()),
            None => check_jpeg(&file).map_err(|error| Problem::new(&file, error)),
        }
    }
}

/// Looks for a JPEG's start and end markers. That finds half-finished downloads
/// without decoding 60 GB of frames. It gives the file's last bytes and its length,
/// which shift with a change anywhere in the picture.
fn check_jpeg(path: &Path) -> io::Result<Vec<u8>> {
    const TAIL_BYTES: u64 = 1024;
    let mut file = File::open(path)?;
    let mut start = [0; 2];
    if file.read_exact(&mut start).is_err() || start != [0xFF, 0xD8] {
        return Err(io::Error::other("this is empty or not a JPEG; download it again"));
    }
    let length = file.metadata()?.len();
    within_size(length, MAX_JPEG_BYTES)?;
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    if !tail.windows(2).any(|marker| marker == [0xFF, 0xD9]) {
        return Err(io::Error::other("this JPEG is cut short; download it again"));
    }
    tail.extend(length.to_le_bytes());
    Ok(tail)
}
