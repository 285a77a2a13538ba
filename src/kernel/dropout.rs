//! Dropout whose mask is a hash of a seed and each value's index. It needs no stored mask, and `gpu::dropout`
//! computes the same one.

/// The multipliers of Wellons's `lowbias32` integer hash.
pub const HASH_MULTIPLIERS: [u32; 2] = [0x7feb_352d, 0x846c_a68b];

/// Which values are dropped.
#[derive(Clone, Copy, Debug)]
pub struct DropoutMask {
    /// Are mixed into the index before each of the hash's two rounds.
    pub keys: [u32; 2],
    /// A value is dropped if its hash is below this.
    pub threshold: u32,
    /// Multiplies the values that are kept.
    pub scale: f32,
}

impl DropoutMask {
    pub fn new(probability: f64, seed: u64) -> Self {
        // Seeds that differ by 1 must give unrelated keys. The multiplier is 2^64 divided by the golden ratio.
        let mixed = (seed ^ (seed >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self {
            keys: [(mixed >> 32) as u32, mixed as u32],
            threshold: (probability * f64::from(u32::MAX)) as u32,
            scale: (1.0 - probability).recip() as f32,
        }
    }

    pub fn apply(self, values: &mut [f32]) {
        super::lanes::vectorised!(_ => for (index, value) in values.iter_mut().enumerate() {
            let mut hash = index as u32;
            for (key, multiplier) in self.keys.into_iter().zip(HASH_MULTIPLIERS) {
                hash ^= key;
                hash = (hash ^ (hash >> 16)).wrapping_mul(multiplier);
            }
            *value *= if hash < self.threshold { 0.0 } else { self.scale };
        });
    }
}
