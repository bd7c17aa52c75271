//! egui between winit and wgpu.

use egui::{Color32, TextStyle};
use tracing::instrument;

use super::Display;

pub(super) struct Gui {
    pub input: egui_winit::State,
    /// `None` from [`Self::leave_device`] on.
    painter: Option<egui_wgpu::Renderer>,
}

impl Gui {
    pub fn new(display: &Display) -> Self {
        let context = egui::Context::default();
        set_style(&context);
        let largest = display.gpu().device.limits().max_texture_dimension_2d as usize;
        let input = egui_winit::State::new(
            context,
            egui::ViewportId::ROOT,
            &display.window,
            Some(display.window.scale_factor() as f32),
            None,
            Some(largest),
        );
        Self {
            input,
            painter: Some(egui_wgpu::Renderer::new(&display.gpu().device, display.format, Default::default())),
        }
    }

    /// Drops all that it has on the device, and draws no more.
    pub fn leave_device(&mut self) {
        self.painter = None;
    }

    /// Lays out `contents`, and draws it over `target`.
    #[instrument(name = "overlay", skip_all)]
    pub fn draw(
        &mut self,
        display: &Display,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        load: wgpu::LoadOp<wgpu::Color>,
        mut contents: impl FnMut(&egui::Context),
    ) {
        // egui panics if it cannot write its buffers.
        let Some(painter) = self.painter.as_mut().filter(|_| !display.gpu().is_lost()) else { return };
        let (device, queue, context) = (&display.gpu().device, &display.gpu().queue, self.input.egui_ctx().clone());
        let mut output = context.run_ui(self.input.take_egui_input(&display.window), |ui| contents(ui.ctx()));
        self.input.handle_platform_output(&display.window, output.platform_output);
        for (&id, deltas) in &output.textures_delta.set {
            deltas.iter().for_each(|delta| painter.update_texture(device, queue, id, delta));
        }
        let meshes = context.tessellate(output.shapes, output.pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [target.texture().width(), target.texture().height()],
            pixels_per_point: output.pixels_per_point,
        };
        painter.update_buffers(device, queue, encoder, &meshes, &screen);
        let colour = wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load, store: wgpu::StoreOp::Store },
        };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("overlay"),
            color_attachments: &[Some(colour)],
            ..Default::default()
        });
        painter.render(&mut pass.forget_lifetime(), &meshes, &screen);
        output.textures_delta.free.iter().for_each(|id| painter.free_texture(id));
        output.textures_delta.clear();
    }

    /// A whole frame that shows only how far a task has come.
    pub fn show_progress(&mut self, display: &mut Display, task: &str, share: f32) -> anyhow::Result<()> {
        let Some((texture, target)) = display.acquire()? else { return Ok(()) };
        let mut encoder = display.gpu().device.create_command_encoder(&Default::default());
        self.draw(display, &mut encoder, &target, wgpu::LoadOp::Clear(wgpu::Color::BLACK), |context| {
            progress(context, task, share)
        });
        display.gpu().queue.submit([encoder.finish()]);
        display.present(texture);
        Ok(())
    }
}

pub(super) fn progress(context: &egui::Context, task: &str, share: f32) {
    super::overlay::card(context, "progress", egui::Align2::CENTER_CENTER, |ui| {
        ui.add(egui::ProgressBar::new(share).desired_width(170.0).text(format!("{task}: {:.0}%", share * 100.0)));
    });
}

pub(super) fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.text_styles.insert(TextStyle::Body, egui::FontId::proportional(12.0));
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(195);
        style.spacing.item_spacing.y = 2.0;
        style.interaction.selectable_labels = false;
    });
}
