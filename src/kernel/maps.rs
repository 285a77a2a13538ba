//! Feature maps in channels-last order, and max-pooling them.

use std::ops::{Deref, Range};

use rayon::prelude::*;

/// Anything that holds a map's values.
pub trait Storage: Deref<Target = [f32]> + Sync {}

impl<V: Deref<Target = [f32]> + Sync> Storage for V {}

/// Feature maps, with each pixel's channels together.
#[derive(Clone, Debug)]
pub struct Maps<V = Vec<f32>> {
    /// In the order of `size`.
    pub values: V,
    /// Images, rows, columns and channels.
    pub size: [usize; 4],
}

/// The image, row and column of a pixel, from its index.
pub(super) fn locate_pixel(pixel: usize, [_, rows, columns, _]: [usize; 4]) -> [usize; 3] {
    [pixel / columns / rows, pixel / columns % rows, pixel % columns]
}

impl Maps {
    pub(super) fn zeros(size: [usize; 4]) -> Self {
        Self { values: vec![0.0; size.iter().product()], size }
    }
}

impl<V> Maps<V> {
    /// The index of a pixel's first channel.
    pub(super) fn get_offset(&self, [image, row, column]: [usize; 3]) -> usize {
        ((image * self.size[1] + row) * self.size[2] + column) * self.size[3]
    }

    pub(super) fn get_image_length(&self) -> usize {
        self.size[1..].iter().product()
    }
}

impl<V: Storage> Maps<V> {
    pub(super) fn get_image(&self, image: usize) -> Maps<&[f32]> {
        let [_, rows, columns, channels] = self.size;
        let length = self.get_image_length();
        Maps { values: &self.values[image * length..][..length], size: [1, rows, columns, channels] }
    }

    /// A max-pool of stride 2, of values that are not negative. An odd `kernel_size` is centred on its pixel.
    pub fn max_pool(&self, kernel_size: usize) -> Maps {
        let [images, rows, columns, channels] = self.size;
        let padding = (kernel_size - 1) / 2;
        let [pooled_rows, pooled_columns] = [rows, columns].map(|length| (length + 2 * padding + 2 - kernel_size) / 2);
        let size = [images, pooled_rows, pooled_columns, channels];
        let mut pooled = Maps::zeros(size);
        let pixels = pooled.values.par_chunks_mut(channels).enumerate();
        pixels.with_min_len(pooled_rows * pooled_columns).for_each(|(pixel, maxima)| {
            for offset in self.list_window(locate_pixel(pixel, size), kernel_size) {
                // Such floats are in the order of their bits, with NaN last.
                for (maximum, value) in maxima.iter_mut().zip(&self.values[offset..]) {
                    *maximum = f32::from_bits((maximum.to_bits() as i32).max(value.abs().to_bits() as i32) as u32);
                }
            }
        });
        pooled
    }

    /// Routes each `pooled_gradient` to the first pixel of its window that has the `pooled` value, as PyTorch does.
    pub fn compute_pool_gradient(&self, kernel_size: usize, pooled: &Self, pooled_gradient: &[f32]) -> Maps {
        let channels = self.size[3];
        let mut gradient = Maps::zeros(self.size);
        let pooled_gradients = pooled_gradient.par_chunks(pooled.get_image_length());
        let images = gradient.values.par_chunks_mut(self.get_image_length()).zip(pooled_gradients).enumerate();
        images.for_each(|(image, (gradient, pooled_gradient))| {
            let input = self.get_image(image);
            let maxima = pooled.get_image(image).values.chunks(channels);
            let mut unrouted = vec![0.0; channels];
            for (pixel, (maxima, pixel_gradient)) in maxima.zip(pooled_gradient.chunks(channels)).enumerate() {
                unrouted.copy_from_slice(pixel_gradient);
                for offset in input.list_window(locate_pixel(pixel, pooled.size), kernel_size) {
                    let candidates = gradient[offset..].iter_mut().zip(&input.values[offset..]);
                    for ((gradient, value), (unrouted, maximum)) in candidates.zip(unrouted.iter_mut().zip(maxima)) {
                        let routed = if value == maximum { *unrouted } else { 0.0 };
                        *gradient += routed;
                        *unrouted -= routed;
                    }
                }
            }
        });
        gradient
    }

    /// The offsets of the pixels in the window of a pooled pixel.
    fn list_window(&self, [image, row, column]: [usize; 3], kernel_size: usize) -> impl Iterator<Item = usize> {
        let padding = (kernel_size - 1) / 2;
        let get_span = |index: usize, length: usize| -> Range<usize> {
            (2 * index).saturating_sub(padding)..length.min(2 * index + kernel_size - padding)
        };
        let columns = get_span(column, self.size[2]);
        get_span(row, self.size[1])
            .flat_map(move |row| columns.clone().map(move |column| self.get_offset([image, row, column])))
    }
}
