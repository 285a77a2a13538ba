//! Turns 8-bit images into a backbone's input on the device: enlarged, mirrored and normalised.

use burn::backend::Cube;
use burn::cubecl;
use burn::cubecl::prelude::*;
use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use image::RgbImage;

use super::CHANNEL_ALIGNMENT;
use super::launch::{Quad, allocate, bind, count_cubes, get_cube_dim, get_element_type, into_tensor};
use super::rounding::round_vector;

/// The uploaded buffer starts with this many words for each image: its byte offset, height, width and mirror flag.
const HEADER_LENGTH: usize = 4;
const QUADS_PER_PIXEL: usize = CHANNEL_ALIGNMENT / 4;

/// An image that is no larger than the backbone's input along either axis.
pub struct SourceImage<'a> {
    pub pixels: &'a RgbImage,
    pub is_mirrored: bool,
}

/// Returns `[images, height, width, CHANNEL_ALIGNMENT]`, whose first three channels are
/// `(colour - mean) / deviation` and whose others are 0.
pub fn upload_images(
    images: &[SourceImage],
    [height, width]: [usize; 2],
    [mean, deviation]: [[f32; 3]; 2],
    dtype: DType,
    device: &Device,
) -> Tensor<4> {
    let words = pack_images(images);
    let shape = [words.len()];
    let words = Tensor::<1, Int>::from_data(TensorData::new(words, shape), (device, DType::U32));
    let words = words.try_into_primitive::<Cube>().expect("images are uploaded to a GPU");
    let output = allocate(&words, [images.len(), height, width, CHANNEL_ALIGNMENT], dtype);
    prepare_images_kernel::launch(
        &words.client,
        count_cubes(&words, images.len() * height * width),
        get_cube_dim(),
        bind(&words),
        bind(&output),
        height,
        width,
        ColourLaunch::new(mean[0], mean[1], mean[2]),
        ColourLaunch::new(deviation[0], deviation[1], deviation[2]),
        get_element_type(&output),
    );
    into_tensor(output)
}

/// The headers, and then every image's bytes. Not every GPU can address single bytes.
fn pack_images(images: &[SourceImage]) -> Vec<u32> {
    let header_bytes = images.len() * HEADER_LENGTH * size_of::<u32>();
    let pixel_bytes: usize = images.iter().map(|image| image.pixels.len()).sum();
    let mut words = vec![0_u32; (header_bytes + pixel_bytes).div_ceil(size_of::<u32>())];
    let mut offset = header_bytes;
    for (index, &SourceImage { pixels, is_mirrored }) in images.iter().enumerate() {
        let header = [offset as u32, pixels.height(), pixels.width(), is_mirrored.into()];
        words[index * HEADER_LENGTH..][..HEADER_LENGTH].copy_from_slice(&header);
        bytemuck::cast_slice_mut(&mut words)[offset..][..pixels.len()].copy_from_slice(pixels);
        offset += pixels.len();
    }
    words
}

#[derive(CubeLaunch, CubeType)]
struct Colour {
    red: f32,
    green: f32,
    blue: f32,
}

#[cube(launch)]
fn prepare_images_kernel<E: Float>(
    words: &[u32],
    output: &mut [Quad<E>],
    height: usize,
    width: usize,
    mean: Colour,
    deviation: Colour,
    #[define(E)] _element: ElemType,
) {
    if ABSOLUTE_POS * QUADS_PER_PIXEL < output.len() {
        let header = ABSOLUTE_POS / width / height * HEADER_LENGTH;
        let offset = words[header] as usize;
        let source_height = words[header + 1] as usize;
        let source_width = words[header + 2] as usize;
        let row = ABSOLUTE_POS / width % height;
        let column = select(words[header + 3] == 1, width - 1 - ABSOLUTE_POS % width, ABSOLUTE_POS % width);

        let y = map_to_source(row, height, source_height);
        let x = map_to_source(column, width, source_width);
        let top = usize::cast_from(y.floor());
        let left = usize::cast_from(x.floor());
        let top_offset = offset + 3 * top * source_width;
        let bottom_offset = offset + 3 * (top + 1).min(source_height - 1) * source_width;
        let right = (left + 1).min(source_width - 1);
        // The CPU's resizer also interpolates vertically first, and rounds after each pass.
        let left_colour =
            interpolate(read_pixel(words, top_offset + 3 * left), read_pixel(words, bottom_offset + 3 * left), y);
        let right_colour =
            interpolate(read_pixel(words, top_offset + 3 * right), read_pixel(words, bottom_offset + 3 * right), y);
        let colour = interpolate(left_colour, right_colour, x);

        let mut normalised = Quad::<f32>::new(0.0f32);
        normalised.insert(0usize, (colour.extract(0usize) - mean.red) / deviation.red);
        normalised.insert(1usize, (colour.extract(1usize) - mean.green) / deviation.green);
        normalised.insert(2usize, (colour.extract(2usize) - mean.blue) / deviation.blue);
        output[ABSOLUTE_POS * QUADS_PER_PIXEL] = round_vector::<E, Const<4>>(normalised);
        #[unroll]
        for quad in 1..QUADS_PER_PIXEL {
            output[ABSOLUTE_POS * QUADS_PER_PIXEL + quad] = Quad::<E>::new(E::new(0.0f32));
        }
    }
}

/// The source coordinate of the centre of the output pixel at `index`.
#[cube]
fn map_to_source(index: usize, length: usize, source_length: usize) -> f32 {
    let position = (index as f32 + 0.5f32) * (source_length as f32 / length as f32) - 0.5f32;
    position.clamp(0.0f32, (source_length - 1) as f32)
}

#[cube]
fn read_pixel(words: &[u32], offset: usize) -> Quad<f32> {
    let mut colour = Quad::<f32>::new(0.0f32);
    #[unroll]
    for channel in 0..3usize {
        let byte = offset + channel;
        colour.insert(channel, ((words[byte / 4] >> (byte % 4 * 8) as u32) & 0xff) as f32);
    }
    colour
}

/// Blends two colours by the fractional part of `position`, and rounds to whole levels.
#[cube]
fn interpolate(first: Quad<f32>, second: Quad<f32>, position: f32) -> Quad<f32> {
    let blended = first + (second - first) * Quad::<f32>::new(position - position.floor());
    (blended + Quad::<f32>::new(0.5f32)).floor()
}
