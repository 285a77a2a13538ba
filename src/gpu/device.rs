//! Opens a GPU, and queries its limits.

use burn::tensor::{Device, DeviceKind, Tensor};

use super::launch::into_strided;

/// Whether `device`, with or without autodiff, is anything but the CPU.
pub fn is_gpu(device: &Device) -> bool {
    device.clone().without_autodiff() != Device::flex()
}

/// Through Metal on macOS, and through Vulkan anywhere else.
pub fn open_device(kind: DeviceKind) -> Device {
    std::cfg_select! {
        target_os = "macos" => { Device::metal(kind) }
        _ => { Device::vulkan(kind) }
    }
}

/// The size in bytes of the largest buffer that can stay on a GPU while leaving room to compute.
pub fn query_buffer_limit(device: &Device) -> u64 {
    let probe = into_strided(Tensor::<1>::empty([1], device));
    let memory = &probe.client.properties().memory;
    // Kernels address a buffer with 32-bit indices.
    memory.max_page_size.min(memory.max_memory().map_or(u64::MAX, |bytes| bytes / 4)).min(i32::MAX as u64)
}
