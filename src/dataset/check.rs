//! Reading all of a dataset, to say what it has and what is wrong with it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Dataset;
use super::oddities::{self, Oddity};
use crate::files::Problem;
use crate::progress::{Cancelled, Progress};

/// What a full read of a dataset found.
#[derive(Debug, Default)]
pub struct Survey {
    /// Clips with at least one frame.
    pub clips_with_frames: usize,
    /// Clips with at least one track.
    pub clips_with_tracks: usize,
    /// Clips in which the ball is seen.
    pub clips_with_ball: usize,
    /// What could not be read among the frames, tracks and ball files.
    pub problems: Vec<Problem>,
    /// What can be read, and may still not be as it was meant. Each kind is given once, at its first place.
    pub notes: Vec<Problem>,
}

impl Dataset {
    /// Reads every track and ball file, and both ends of every frame.
    pub fn survey(&self, progress: &Progress) -> Result<Survey, Cancelled> {
        progress.begin("Checking every file", self.clips.len());
        let of_clip = |clip| {
            let mut media = self.media(clip);
            if self.has_detections(clip.id) {
                media.problems.extend(self.detected_media(clip).problems);
            }
            media.problems.extend(media.frames.iter().filter_map(|&offset| self.frame_stamp(clip.id, offset).err()));
            let has = [!media.frames.is_empty(), !media.tracks.is_empty(), !media.ball.is_empty()];
            progress.advance().map(|()| (has, Oddity::of_clip(self, clip, &media), media.problems))
        };
        let clips = self.clips.par_iter().map(of_clip).collect::<Result<Vec<_>, _>>()?;
        let [clips_with_frames, clips_with_tracks, clips_with_ball] =
            [0, 1, 2].map(|part| clips.iter().filter(|(has, ..)| has[part]).count());
        let (oddities, problems): (Vec<_>, Vec<_>) =
            clips.into_iter().map(|(_, oddities, problems)| (oddities, problems)).unzip();
        let has_ball_files = self.clips.iter().any(|clip| self.has_ball_file(clip.id));
        let unused = Oddity::of_side_folders(self, [clips_with_tracks > 0, has_ball_files]);
        // Clips share some files.
        let mut met = BTreeSet::new();
        Ok(Survey {
            clips_with_frames,
            clips_with_tracks,
            clips_with_ball,
            problems: problems.into_iter().flatten().filter(|problem| met.insert(problem.to_string())).collect(),
            notes: oddities::summarise(oddities.into_iter().flatten().chain(Oddity::of_folders(self)).chain(unused)),
        })
    }
}
