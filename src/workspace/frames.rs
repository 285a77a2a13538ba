//! Clips' frames, tracks and ball, read ahead of need on other threads into bounded caches.

use std::collections::{HashSet, VecDeque};
use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use image::{DynamicImage, RgbaImage};
use lru::LruCache;

use super::Waker;
use super::job::{Urgency, give_way};
use crate::dataset::{Clip, Dataset, Media};
use crate::files::Problem;

/// Holds one whole clip of 720p (151 MB) and the first frames of the next few. One of 1080p is decoded as it plays.
pub const FRAME_CACHE_BYTES: usize = 184 << 20;
const THUMBNAIL_WIDTH: u32 = 480;
const MEDIA_KEPT: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// A decoded frame, or why there is none.
pub type Frame<P> = Result<Arc<P>, Problem>;

/// Something to load. Clips are given by index, and frames by their offset from the key frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Want {
    /// A clip's tracks and ball, and the list of its frames.
    Media(usize),
    /// One frame of a clip.
    Frame(usize, i32),
    /// A clip's key frame, made small.
    Thumbnail(usize),
}

struct State<P> {
    /// Most urgent first.
    wanted: Vec<Want>,
    queue: VecDeque<Want>,
    loading: HashSet<Want>,
    media: LruCache<usize, Arc<Media>>,
    /// Each with its size in bytes.
    frames: LruCache<Want, (Frame<P>, usize)>,
    frame_bytes: usize,
    closed: bool,
}

struct Shared<P> {
    state: Mutex<State<P>>,
    work: Condvar,
}

impl<P> Shared<P> {
    fn lock(&self) -> MutexGuard<'_, State<P>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Loads what it is told will be needed. Asking it for something never waits.
pub struct Loader<P> {
    shared: Arc<Shared<P>>,
}

impl<P: Send + Sync + 'static> Loader<P> {
    /// Starts the threads, which call `waker` as things arrive, and end with the loader.
    /// They `prepare` each picture too, so that showing it takes no copy.
    pub fn new(
        dataset: &Arc<Dataset>,
        budget_bytes: usize,
        waker: &Waker,
        prepare: fn(RgbaImage) -> P,
    ) -> std::io::Result<Self> {
        let state = State {
            wanted: Vec::new(),
            queue: VecDeque::new(),
            loading: HashSet::new(),
            media: LruCache::new(MEDIA_KEPT),
            frames: LruCache::unbounded(),
            frame_bytes: 0,
            closed: false,
        };
        let loader = Self { shared: Arc::new(Shared { state: Mutex::new(state), work: Condvar::new() }) };
        for _ in 0..rayon::current_num_threads().clamp(1, 4) {
            let (shared, dataset, waker) = (loader.shared.clone(), dataset.clone(), waker.clone());
            let work = move || {
                give_way(Urgency::Soon);
                load(&shared, &dataset, budget_bytes, &waker, prepare);
            };
            std::thread::Builder::new().name("Decoding frames".into()).spawn(work)?;
        }
        Ok(loader)
    }

    /// Replaces the list of what to load, most urgent first.
    pub fn want(&self, wanted: Vec<Want>) {
        let mut state = self.shared.lock();
        if state.wanted != wanted {
            let mut met = HashSet::new();
            state.queue = wanted.iter().copied().filter(|want| !state.has(want) && met.insert(*want)).collect();
            state.wanted = wanted;
            self.shared.work.notify_all();
        }
    }

    /// A clip's media as the files have it, if it has been read.
    pub fn media(&self, clip: usize) -> Option<Arc<Media>> {
        self.shared.lock().media.get(&clip).cloned()
    }

    /// The same with the edits of `clip`, which has this index.
    pub fn amended_media(&self, index: usize, clip: &Clip) -> Option<Arc<Media>> {
        let stored = self.media(index)?;
        Some(if clip.amendments().is_empty() { stored } else { Arc::new(Media::clone(&stored).amended(clip)) })
    }

    /// A frame, if it has been decoded.
    pub fn frame(&self, clip: usize, offset: i32) -> Option<Frame<P>> {
        self.picture(Want::Frame(clip, offset))
    }

    /// A thumbnail, if it has been made.
    pub fn thumbnail(&self, clip: usize) -> Option<Frame<P>> {
        self.picture(Want::Thumbnail(clip))
    }

    fn picture(&self, want: Want) -> Option<Frame<P>> {
        self.shared.lock().frames.get(&want).map(|(frame, _)| frame.clone())
    }

    /// The size of the decoded frames that are held.
    pub fn cached_bytes(&self) -> usize {
        self.shared.lock().frame_bytes
    }
}

impl<P> Drop for Loader<P> {
    fn drop(&mut self) {
        self.shared.lock().closed = true;
        self.shared.work.notify_all();
    }
}

impl<P> State<P> {
    fn has(&self, want: &Want) -> bool {
        self.loading.contains(want)
            || match *want {
                Want::Media(clip) => self.media.contains(&clip),
                _ => self.frames.contains(want),
            }
    }

    /// Makes room by dropping frames that nobody wants, oldest first, and then the least urgent.
    fn store(&mut self, key: Want, (frame, bytes): (Frame<P>, usize), budget: usize) {
        self.frame_bytes += bytes;
        self.frame_bytes -= self.frames.put(key, (frame, bytes)).map_or(0, |(_, bytes)| bytes);
        while self.frame_bytes > budget && self.frames.len() > 1 {
            let delay = |key: &Want| self.wanted.iter().position(|want| want == key).unwrap_or(usize::MAX);
            let Some(victim) = self.frames.iter().map(|(key, _)| *key).max_by_key(delay) else { break };
            self.frame_bytes -= self.frames.pop(&victim).map_or(0, |(_, bytes)| bytes);
            if victim == key && self.wanted.contains(&key) {
                // All that is still queued is less urgent, and would be decoded only to be dropped.
                self.queue.retain(|want| matches!(want, Want::Media(_)));
            }
        }
    }
}

fn load<P>(shared: &Shared<P>, dataset: &Dataset, budget: usize, waker: &Waker, prepare: fn(RgbaImage) -> P) {
    loop {
        let idle = |state: &mut State<P>| state.queue.is_empty() && !state.closed;
        let mut state = shared.work.wait_while(shared.lock(), idle).unwrap_or_else(PoisonError::into_inner);
        let Some(want) = state.queue.pop_front().filter(|_| !state.closed) else { return };
        state.loading.insert(want);
        drop(state);
        let frame = |clip: usize, offset| dataset.frame(dataset.clips()[clip].id, offset);
        let store = |frame: Result<RgbaImage, Problem>| {
            let bytes = frame.as_ref().map_or(1 << 10, |image| image.len());
            let (frame, mut state) = (frame.map(prepare).map(Arc::new), shared.lock());
            state.store(want, (frame, bytes), budget);
            state
        };
        let mut state = match want {
            Want::Media(clip) => {
                let media = Arc::new(dataset.stored_media(&dataset.clips()[clip]));
                let mut state = shared.lock();
                state.media.put(clip, media);
                state
            }
            Want::Frame(clip, offset) => store(frame(clip, offset)),
            Want::Thumbnail(clip) => store(frame(clip, 0).map(|image| {
                let height = (image.height() * THUMBNAIL_WIDTH / image.width().max(1)).clamp(1, 2 * THUMBNAIL_WIDTH);
                DynamicImage::from(image).thumbnail_exact(THUMBNAIL_WIDTH, height).into_rgba8()
            })),
        };
        state.loading.remove(&want);
        // Frames far ahead of the playhead change nothing on screen.
        let is_awaited = !matches!(want, Want::Frame(..)) || state.wanted.iter().take(4).any(|other| *other == want);
        drop(state);
        if is_awaited {
            waker();
        }
    }
}
