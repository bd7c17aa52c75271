//! The adapter and its device.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Once, OnceLock},
};

use anyhow::{Context, bail, ensure};
use wgpu::{DeviceType, Features};

#[derive(Clone)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    software: bool,
    lost: Arc<OnceLock<String>>,
    error: Arc<OnceLock<String>>,
}

fn name_of(adapter: &wgpu::Adapter) -> String {
    let info = adapter.get_info();
    format!("{} ({})", info.name, info.backend)
}

/// On Metal, wgpu's timestamps are mostly zero or stale, and no time is better than a wrong one.
fn timing_features(adapter: &wgpu::Adapter) -> Features {
    match adapter.get_info().backend {
        wgpu::Backend::Metal => Features::empty(),
        _ => adapter.features() & Features::TIMESTAMP_QUERY,
    }
}

/// What the passes need. wgpu's defaults ask for more, which some phones and small boards lack.
fn used_limits() -> wgpu::Limits {
    wgpu::Limits {
        max_inter_stage_shader_variables: 8,
        max_storage_buffers_per_shader_stage: 8,
        ..wgpu::Limits::downlevel_defaults()
    }
}

/// Runs `work`, and gives the message of its panic, if any, in place of printing it.
fn catch_quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !QUIET.get() {
                usual(info);
            }
        }));
    });
    QUIET.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    QUIET.set(false);
    outcome.map_err(|payload| payload.downcast_ref::<String>().cloned().unwrap_or_default())
}

impl Gpu {
    pub const NO_ADAPTER: &str = "no graphics adapter can draw here: install your GPU's Vulkan driver, or a software one \
    (on Debian, the package mesa-vulkan-drivers)";

    /// With no window. `name` is as in [`Self::open`].
    pub fn headless(name: &str) -> anyhow::Result<Self> {
        Self::open(&wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env()), None, name)
    }

    /// The fastest adapter whose [`name`](Self::name) contains `name`, in any letter case.
    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>, name: &str) -> anyhow::Result<Self> {
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        adapters.retain(|adapter| {
            adapter.features().contains(Features::INDIRECT_FIRST_INSTANCE)
                && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
        });
        ensure!(!adapters.is_empty(), Self::NO_ADAPTER);
        let by_speed = [
            DeviceType::DiscreteGpu,
            DeviceType::IntegratedGpu,
            DeviceType::VirtualGpu,
            DeviceType::Other,
            DeviceType::Cpu,
        ];
        adapters.sort_by_key(|adapter| by_speed.iter().position(|&kind| kind == adapter.get_info().device_type));
        let names: Vec<String> = adapters.iter().map(name_of).collect();
        let Some(chosen) = names.iter().position(|full| full.to_lowercase().contains(&name.trim().to_lowercase()))
        else {
            bail!(crate::Error::invalid(
                "graphics.adapter",
                format!("({name:?}) matches none of: {}", names.join("; "))
            ));
        };

        let adapter = adapters.swap_remove(chosen);
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("rockfield"),
            required_features: Features::INDIRECT_FIRST_INSTANCE | timing_features(&adapter),
            required_limits: used_limits().using_resolution(adapter.limits()),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .with_context(|| format!("cannot open {}", names[chosen]))?;
        let software = adapter.get_info().device_type == DeviceType::Cpu;
        let gpu = Self { adapter, device, queue, software, lost: Arc::default(), error: Arc::default() };
        let (lost, error) = (gpu.lost.clone(), gpu.error.clone());
        gpu.device.set_device_lost_callback(move |reason, message| drop(lost.set(format!("{message} ({reason:?})"))));
        gpu.device.on_uncaptured_error(Arc::new(move |fault| drop(error.set(fault.to_string()))));
        Ok(gpu)
    }

    pub fn name(&self) -> String {
        name_of(&self.adapter)
    }

    pub fn is_software(&self) -> bool {
        self.software
    }

    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    /// Fails with the first error that wgpu has reported.
    pub fn check(&self) -> anyhow::Result<()> {
        self.lost.get().or(self.error.get()).map_or(Ok(()), |fault| bail!("the GPU failed: {fault}"))
    }

    /// Refuses a picture that the adapter cannot hold.
    pub fn check_size(&self, size: glam::UVec2) -> Result<(), crate::Error> {
        crate::limits::check(
            "a side of the picture",
            size.max_element(),
            1..=self.device.limits().max_texture_dimension_2d,
        )
    }

    /// Blocks until all submitted work is done.
    pub fn finish(&self) {
        self.poll(wgpu::PollType::wait_indefinitely());
    }

    /// Runs the callbacks of finished work. wgpu reports a device that is lost in here by panicking.
    pub(super) fn poll(&self, how: wgpu::PollType) {
        if let Err(message) = catch_quietly(|| self.device.poll(how)) {
            self.lost.get_or_init(|| message);
        }
    }

    pub(super) fn buffer(&self, label: &str, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: size as u64,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(super) fn buffer_of<T: bytemuck::Pod>(
        &self,
        label: &str,
        contents: &[T],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        let buffer = self.buffer(label, size_of_val(contents), usage);
        self.write(&buffer, contents);
        buffer
    }

    pub(super) fn write<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, contents: &[T]) {
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(contents));
    }

    /// A texture that shaders can read. The z of `size` counts layers.
    pub(super) fn texture(
        &self,
        label: &str,
        size: glam::UVec3,
        format: wgpu::TextureFormat,
        samples: u32,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z },
            mip_level_count: 1,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        })
    }
}
