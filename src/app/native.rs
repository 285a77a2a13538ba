//! The system's window around the [`App`].

use std::path::PathBuf;

use anyhow::{Result, bail};
use egui::{Context, IconData, Vec2, ViewportBuilder, vec2};

use super::{App, review};
use crate::look::pictures::ICON;
use crate::svg::rasterised;
use crate::workspace::{Options, put_window_first, without_panic};

/// The least room that the panels are laid out in, in points.
const ROOM: Vec2 = vec2(1200.0, 640.0);
/// Text that is any smaller cannot be read.
const LEAST_ZOOM: f32 = 0.7;

const NO_DISPLAY: &str =
    "Start it on a desktop, or from afar with ssh -X. On Linux, DISPLAY or WAYLAND_DISPLAY must name a display.";
const NO_LIBRARY: &str = "Install the library that is named below. On Debian or Ubuntu, `sudo apt install libxkbcommon-x11-0 \
    libwayland-egl1` gives those that are most often missing.";
const NO_DRIVER: &str = "It needs a graphics driver, though not a graphics card. Install or update the card's driver; on Debian or \
    Ubuntu, `sudo apt install libvulkan1 mesa-vulkan-drivers` gives one for any machine.";

/// Opens the window: on `dataset`, else the last one used, else the demo match.
pub fn run(dataset: Option<PathBuf>, options: Options) -> Result<()> {
    put_window_first();
    let (settings, icon) = (options.home.settings()?, rasterised(ICON, 256.0)?);
    let viewport = ViewportBuilder::default()
        .with_app_id("sideout")
        .with_icon(IconData { width: icon.width(), height: icon.height(), rgba: icon.into_raw() })
        .with_inner_size([1440.0, 860.0])
        .with_min_inner_size(ROOM * LEAST_ZOOM);
    let create = |context: &eframe::CreationContext| -> Result<Box<dyn eframe::App>, _> {
        context.wgpu_render_state.iter().for_each(review::install_shaders);
        Ok(Box::new(App::new(&context.egui_ctx, dataset, options, settings)))
    };
    let native = eframe::NativeOptions { viewport, ..Default::default() };
    let (advice, cause) = match without_panic(|| Ok(eframe::run_native("Sideout", native, Box::new(create)))) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error @ eframe::Error::Wgpu(_))) => (NO_DRIVER, error.to_string()),
        Ok(Err(error)) => (NO_DISPLAY, error.to_string()),
        // The crates that load the desktop's libraries panic without one.
        Err(panic) if panic.to_string().contains("could not be loaded") => (NO_LIBRARY, panic.to_string()),
        Err(panic) => return Err(panic),
    };
    bail!("could not open the window. {advice}\nThe commands work without it: see sideout --help\nThe cause: {cause}")
}

/// Draws everything smaller in a window that is too small for it, as a laptop's is at double scale.
pub struct Fit {
    /// The user's own zoom, and the one that was last set.
    wanted: f32,
    set: f32,
}

impl Default for Fit {
    fn default() -> Self {
        Self { wanted: 1.0, set: 1.0 }
    }
}

impl Fit {
    pub fn follow(&mut self, ctx: &Context) {
        let zoom = ctx.zoom_factor();
        if zoom != self.set {
            self.wanted = if zoom > self.set { self.wanted.max(zoom) } else { zoom };
        }
        // In steps, as each new zoom draws the fonts anew.
        let most = (20.0 * zoom * (ctx.content_rect().size() / ROOM).min_elem() + 0.1).floor() / 20.0;
        self.set = self.wanted.min(most.max(LEAST_ZOOM));
        ctx.set_zoom_factor(self.set);
    }
}
