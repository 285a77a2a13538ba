//! Drawing the heat map with `shaders/heat.wgsl`.

use std::sync::OnceLock;

use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait, RenderState, ScreenDescriptor};
use egui::{PaintCallbackInfo, Painter, Rect};
use wgpu::util::DeviceExt;

use crate::attention::{HEAT, SPOT_REACH};

/// As in the shader, which has two vectors for each.
const MAX_SPOTS: usize = 128;
const DIMMING: f32 = 0.3;

struct Pipeline(wgpu::RenderPipeline);

/// Compiles the shader for the window's own device. Until then, no heat map is drawn.
pub fn install(state: &RenderState) {
    let module = state.device.create_shader_module(wgpu::include_wgsl!("../../../../shaders/heat.wgsl"));
    let target = wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..state.target_format.into()
    };
    let pipeline = state.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("heat map"),
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(target)],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    state.renderer.write().callback_resources.insert(Pipeline(pipeline));
}

/// Covers all that `painter` may draw on. Each spot is a box on screen, and its heat from 0 to 1.
pub fn paint(painter: &Painter, spots: Vec<(Rect, f32)>) {
    painter.add(Callback::new_paint_callback(painter.clip_rect(), HeatMap { spots, bindings: OnceLock::new() }));
}

struct HeatMap {
    spots: Vec<(Rect, f32)>,
    bindings: OnceLock<wgpu::BindGroup>,
}

impl HeatMap {
    fn uniform(&self, pixels_per_point: f32) -> Vec<[f32; 4]> {
        let mut vectors = Vec::from(HEAT.map(|colour| colour.map(|part| f32::from(part) / 255.0)));
        vectors.push([self.spots.len().min(MAX_SPOTS) as f32, DIMMING, 0.0, 0.0]);
        for &(rect, heat) in &self.spots {
            let (centre, radius) = (rect.center(), (rect.size() * egui::Vec2::from(SPOT_REACH)).max(egui::Vec2::ONE));
            vectors
                .extend([[centre.x, centre.y, radius.x, radius.y].map(|points| points * pixels_per_point), [heat; 4]]);
        }
        vectors.resize(HEAT.len() + 1 + 2 * MAX_SPOTS, [0.0; 4]);
        vectors
    }
}

impl CallbackTrait for HeatMap {
    fn prepare(
        &self,
        device: &wgpu::Device,
        _: &wgpu::Queue,
        screen: &ScreenDescriptor,
        _: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        if let Some(Pipeline(pipeline)) = resources.get() {
            let buffer = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("heat map"),
                contents: bytemuck::cast_slice(&self.uniform(screen.pixels_per_point)),
                usage: wgpu::BufferUsages::UNIFORM,
            });
            let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
            let layout = &pipeline.get_bind_group_layout(0);
            self.bindings
                .get_or_init(|| device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }));
        }
        Vec::new()
    }

    fn paint(&self, _: PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, resources: &CallbackResources) {
        if let Some((Pipeline(pipeline), bindings)) = resources.get().zip(self.bindings.get()) {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bindings, &[]);
            pass.draw(0..3, 0..1);
        }
    }
}
