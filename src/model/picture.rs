//! A frame or a player's crop, on its way to a backbone.

use std::sync::Arc;

use burn::tensor::{DType, Device, Tensor};
use fast_image_resize::images::{CroppedImage, Image, ImageRef};
use fast_image_resize::{FilterType, IntoImageView, PixelType, ResizeAlg, ResizeOptions, Resizer};
use glam::UVec2;
use image::{RgbImage, RgbaImage};
use rayon::prelude::*;

use super::ops::Values;
use crate::gpu::{SourceImage, is_gpu, upload_images};

const SIZES_ARE_VALID: &str = "the buffer has the size and the pixel type of its image";

/// Pixels that are still to be enlarged and mirrored, by the device that runs the backbone. They are never more than
/// the backbone's input has, so they are the least that can be cached and uploaded.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// No larger than `size` along either axis.
    pub pixels: Arc<RgbImage>,
    /// The width and height of the backbone's input.
    pub size: UVec2,
    /// Whether the backbone reads it mirrored.
    pub is_mirrored: bool,
}

impl From<RgbImage> for Picture {
    fn from(image: RgbImage) -> Self {
        Self { size: image.dimensions().into(), pixels: Arc::new(image), is_mirrored: false }
    }
}

impl Picture {
    /// The region of `frame` from `min` to `max`, which must lie within it, for an input of `size`.
    pub fn crop(frame: &RgbaImage, [min, max]: [UVec2; 2], size: UVec2) -> Self {
        let extent = max - min;
        let whole = ImageRef::new(frame.width(), frame.height(), frame, PixelType::U8x4).expect(SIZES_ARE_VALID);
        // The baselines' authors crop first. The resizer's own crop would blend in the pixels around the region.
        let region = CroppedImage::new(&whole, min.x, min.y, extent.x, extent.y).expect("the region is in the frame");
        let stored_size = extent.min(size);
        let rgba = resize(&region, stored_size, PixelType::U8x4);
        let rgb = Vec::from_iter(rgba.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]));
        let pixels = RgbImage::from_vec(stored_size.x, stored_size.y, rgb.into_flattened()).expect(SIZES_ARE_VALID);
        Self { pixels: Arc::new(pixels), size, is_mirrored: false }
    }

    /// Its mirror image.
    pub fn mirror(&self) -> Self {
        Self { is_mirrored: !self.is_mirrored, ..self.clone() }
    }

    fn write_normalised(&self, Normalisation { mean, deviation }: Normalisation, output: &mut [[f32; 3]]) {
        let (width, height) = self.pixels.dimensions();
        let source = ImageRef::new(width, height, &self.pixels, PixelType::U8x3).expect(SIZES_ARE_VALID);
        let enlarged = resize(&source, self.size, PixelType::U8x3);
        for (output, pixel) in output.iter_mut().zip(enlarged.as_chunks::<3>().0) {
            *output = [0, 1, 2].map(|channel| (f32::from(pixel[channel]) - mean[channel]) / deviation[channel]);
        }
        if self.is_mirrored {
            output.chunks_mut(self.size.x as usize).for_each(<[_]>::reverse);
        }
    }
}

/// With an antialiasing bilinear filter, as Pillow's is.
fn resize(source: &impl IntoImageView, size: UVec2, pixel_type: PixelType) -> Vec<u8> {
    let mut resized = Image::new(size.x, size.y, pixel_type);
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear)).use_alpha(false);
    Resizer::new().resize(source, &mut resized, &options).expect("both images have the same pixel type");
    resized.into_vec()
}

/// The mean and standard deviation that a backbone expects of each colour, on a scale from 0 to 255.
#[derive(Clone, Copy, Debug)]
pub(super) struct Normalisation {
    pub mean: [f32; 3],
    pub deviation: [f32; 3],
}

impl Normalisation {
    /// Pictures of one size as `[pictures, height, width, 3]`, with that shape.
    pub fn stack_on_cpu(self, pictures: &[Picture]) -> (Vec<f32>, [usize; 4]) {
        let [width, height] = pictures[0].size.to_array().map(|side| side as usize);
        let mut pixels = vec![[0.0; 3]; pictures.len() * height * width];
        let outputs = pixels.par_chunks_mut(height * width);
        outputs.zip(pictures).for_each(|(output, picture)| picture.write_normalised(self, output));
        (pixels.into_flattened(), [pictures.len(), height, width, 3])
    }

    /// The same as an untracked tensor. On a GPU its elements are of `dtype`, and its channels are padded with zeros.
    pub fn stack_pictures(self, pictures: &[Picture], dtype: DType, device: &Device) -> Tensor<4> {
        let device = device.clone().without_autodiff();
        if !is_gpu(&device) {
            let (values, shape) = self.stack_on_cpu(pictures);
            return Values::new(values, shape).into_tensor();
        }
        let UVec2 { x: width, y: height } = pictures[0].size;
        let images =
            pictures.iter().map(|picture| SourceImage { pixels: &picture.pixels, is_mirrored: picture.is_mirrored });
        let size = [height as usize, width as usize];
        upload_images(&Vec::from_iter(images), size, [self.mean, self.deviation], dtype, &device)
    }
}
