//! Lists the graphics adapters, and opens the best.

use std::path::Path;

use anyhow::{Context, Result};
use burn::cubecl::config::cache::CacheConfig;
use burn::cubecl::config::streaming::StreamPolicy;
use burn::cubecl::config::{CubeClRuntimeConfig, RuntimeConfig};
use burn::tensor::{Device, DeviceKind};
use serde::{Deserialize, Serialize};

use super::Compute;
use crate::gpu;
use crate::model::Precision;

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AdapterKind {
    Discrete,
    Integrated,
    Virtual,
    Software,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Adapter {
    pub name: String,
    pub driver: String,
    pub kind: AdapterKind,
    /// How many of its kind and name there are.
    #[serde(default)]
    count: usize,
}

impl Adapter {
    pub fn find_best() -> Option<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let backend = if cfg!(target_os = "macos") { wgpu::Backends::METAL } else { wgpu::Backends::VULKAN };
        let adapters = pollster::block_on(instance.enumerate_adapters(backend));
        let mut adapters = Vec::from_iter(adapters.iter().filter_map(|adapter| Self::from_info(adapter.get_info())));
        adapters.sort_by_key(|adapter| adapter.kind);
        // Devices are opened by index, and only those like the first have been tried.
        let is_like_first = |other: &&Self| other.kind == adapters[0].kind && other.name == adapters[0].name;
        let count = adapters.iter().take_while(is_like_first).count();
        adapters.into_iter().next().map(|best| Self { count, ..best })
    }

    fn from_info(info: wgpu::AdapterInfo) -> Option<Self> {
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
            wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
            wgpu::DeviceType::VirtualGpu => AdapterKind::Virtual,
            wgpu::DeviceType::Cpu => AdapterKind::Software,
            wgpu::DeviceType::Other => return None,
        };
        Some(Self { name: info.name, driver: format!("{} {}", info.driver, info.driver_info), kind, count: 1 })
    }

    fn open(&self, index: usize) -> Device {
        let kind = match self.kind {
            AdapterKind::Discrete => DeviceKind::DiscreteGpu(index),
            AdapterKind::Integrated => DeviceKind::IntegratedGpu(index),
            AdapterKind::Virtual => DeviceKind::VirtualGpu(index),
            AdapterKind::Software => DeviceKind::Cpu,
        };
        gpu::open_device(kind)
    }
}

/// Opens up to `gpu_count` adapters like the best one.
///
/// The child and the parent both call this. Drivers' libraries can conflict depending on the order in which they are
/// loaded, so a trial says nothing about any other sequence of calls.
pub fn open_best_gpus(gpu_count: usize, precision: Precision, cache_directory: &Path) -> Result<Compute> {
    let adapter = Adapter::find_best().context("the adapter is no longer listed")?;
    configure_runtime(cache_directory);
    let count = gpu_count.clamp(1, adapter.count);
    let devices = Vec::from_iter((0..count).map(|index| adapter.open(index)));
    Ok(Compute {
        name: if count > 1 { format!("{count} × {}", adapter.name) } else { adapter.name },
        precision: precision.resolve(&devices[0]),
        warning: (count < gpu_count).then(|| format!("only {count} of the {gpu_count} GPUs asked for can be used")),
        faster_workloads: None,
        devices,
    })
}

/// Only a process's first call has an effect.
fn configure_runtime(cache_directory: &Path) {
    let mut config = CubeClRuntimeConfig::default();
    // By default every thread gets a stream, and every stream keeps memory pools of its own.
    config.streaming.policy = StreamPolicy::Single;
    config.streaming.max_streams = 1;
    config.compilation.cache = true;
    config.environment.path = CacheConfig::Directory(cache_directory.join("kernels"));
    CubeClRuntimeConfig::try_set(config.override_from_env());
}
