//! The window with its surface and device, kept usable through resizes and losses.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use glam::UVec2;
use tracing::instrument;
use wgpu::CurrentSurfaceTexture;
use winit::{
    dpi::{LogicalSize, PhysicalSize, Size},
    event_loop::ActiveEventLoop,
    window::{Fullscreen, Window},
};

use crate::{
    app::NoGraphics,
    render::{Gpu, PresentMode},
};

pub(in crate::app) struct Request {
    /// In pixels.
    pub size: Option<UVec2>,
    pub fullscreen: bool,
    pub adapter: String,
    pub present_mode: PresentMode,
}

pub(in crate::app) struct Display {
    /// `None` only within [`Self::reopen`], or after it has failed. It goes before the surface, which
    /// panics if it is dropped while a lost device's queue still holds one of its textures.
    gpu: Option<Gpu>,
    /// `None` once lost, until the next frame makes another.
    surface: Option<wgpu::Surface<'static>>,
    pub window: Arc<Window>,
    /// Never sRGB: the last pass and egui both encode for themselves.
    pub format: wgpu::TextureFormat,
    pub present_mode: PresentMode,
    instance: wgpu::Instance,
    configured: Option<(UVec2, PresentMode)>,
}

fn choose_format(surface: &wgpu::Surface, gpu: &Gpu) -> anyhow::Result<wgpu::TextureFormat> {
    let formats = surface.get_capabilities(&gpu.adapter).formats;
    let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
    plain.into_iter().find(|format| formats.contains(format)).context("the display takes no 8-bit colour")
}

impl Display {
    pub fn open(event_loop: &ActiveEventLoop, request: Request) -> anyhow::Result<Self> {
        let size: Size = request.size.map_or(LogicalSize::new(1280, 720).into(), |size| {
            PhysicalSize::new(size.x.min(u16::MAX.into()), size.y.min(u16::MAX.into())).into()
        });
        let fullscreen = request.fullscreen.then_some(Fullscreen::Borderless(None));
        let attributes =
            Window::default_attributes().with_title("rockfield").with_inner_size(size).with_fullscreen(fullscreen);
        let window = Arc::new(
            event_loop
                .create_window(attributes)
                .map_err(|error| NoGraphics(format!("no window can be opened: {error}")))?,
        );
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(
            event_loop.owned_display_handle(),
        )));
        let surface = instance.create_surface(window.clone()).map_err(|_| NoGraphics(Gpu::NO_ADAPTER.into()))?;
        let gpu = Gpu::open(&instance, Some(&surface), &request.adapter);
        let gpu =
            gpu.map_err(
                |error| if error.is::<crate::Error>() { error } else { NoGraphics(format!("{error:#}")).into() },
            )?;
        request.size.map(|size| gpu.check_size(size)).transpose()?;
        Ok(Self {
            format: choose_format(&surface, &gpu)?,
            surface: Some(surface),
            gpu: Some(gpu),
            window,
            present_mode: request.present_mode,
            instance,
            configured: None,
        })
    }

    pub fn gpu(&self) -> &Gpu {
        self.gpu.as_ref().expect("nothing is drawn after a device has failed to open")
    }

    /// Replaces the device. Drop all that was made on the old one first: until then DX12 does not
    /// list its adapter again.
    pub fn reopen(&mut self, adapter: &str) -> anyhow::Result<()> {
        self.gpu = None;
        self.surface = None;
        self.configured = None;
        let surface = self.instance.create_surface(self.window.clone())?;
        let gpu = Gpu::open(&self.instance, Some(&surface), adapter)?;
        self.format = choose_format(&surface, &gpu)?;
        (self.surface, self.gpu) = (Some(surface), Some(gpu));
        Ok(())
    }

    pub fn size(&self) -> UVec2 {
        let size = self.window.inner_size();
        UVec2::new(size.width, size.height).min(UVec2::splat(self.gpu().device.limits().max_texture_dimension_2d))
    }

    /// The next texture to draw to, or `None` to skip the frame.
    #[instrument(name = "wait_for_gpu", skip_all)]
    pub fn acquire(&mut self) -> anyhow::Result<Option<(wgpu::SurfaceTexture, wgpu::TextureView)>> {
        let texture = if self.size().min_element() > 0 { self.next_texture()? } else { None };
        if texture.is_none() {
            // Nothing else paces a hidden window.
            std::thread::sleep(Duration::from_millis(15));
        }
        Ok(texture.map(|texture| {
            let view = texture.texture.create_view(&Default::default());
            (texture, view)
        }))
    }

    fn next_texture(&mut self) -> anyhow::Result<Option<wgpu::SurfaceTexture>> {
        let wanted = (self.size(), self.present_mode);
        let surface = self.surface.take().map_or_else(|| self.instance.create_surface(self.window.clone()), Ok)?;
        if self.configured.replace(wanted) != Some(wanted) {
            let defaults = surface
                .get_default_config(&self.gpu().adapter, wanted.0.x, wanted.0.y)
                .context("the adapter cannot draw to the window")?;
            let has_mailbox =
                surface.get_capabilities(&self.gpu().adapter).present_modes.contains(&wgpu::PresentMode::Mailbox);
            let present_mode = match self.present_mode {
                PresentMode::Mailbox if has_mailbox => wgpu::PresentMode::Mailbox,
                PresentMode::Vsync | PresentMode::Mailbox => wgpu::PresentMode::AutoVsync,
                PresentMode::Immediate => wgpu::PresentMode::AutoNoVsync,
            };
            surface.configure(
                &self.gpu().device,
                &wgpu::SurfaceConfiguration { format: self.format, present_mode, ..defaults },
            );
        }
        // A surface that could not be configured panics when it is asked for a texture.
        if self.gpu().check().is_err() {
            self.configured = None;
            return Ok(None);
        }
        let current = surface.get_current_texture();
        if !matches!(
            current,
            CurrentSurfaceTexture::Success(_) | CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded
        ) {
            self.configured = None;
        }
        self.surface = (!matches!(current, CurrentSurfaceTexture::Lost)).then_some(surface);
        Ok(match current {
            CurrentSurfaceTexture::Success(texture) | CurrentSurfaceTexture::Suboptimal(texture) => Some(texture),
            _ => None,
        })
    }

    #[instrument(skip_all)]
    pub fn present(&self, texture: wgpu::SurfaceTexture) {
        if self.gpu().is_lost() {
            return release(texture);
        }
        // On Wayland this holds back the next frame until the compositor asks for one.
        if self.present_mode == PresentMode::Vsync {
            self.window.pre_present_notify();
        }
        self.gpu().queue.present(texture);
    }
}

/// Takes a texture back from its surface, which panics if it is dropped while it has one out. On a
/// lost device neither presenting nor dropping the texture does that; only dropping it while unwinding.
fn release(texture: wgpu::SurfaceTexture) {
    let _ = panic::catch_unwind(AssertUnwindSafe(|| {
        let _dropped_while_unwinding = texture;
        panic::resume_unwind(Box::new(()))
    }));
}
