//! winit's loop, for anything that draws frames.

use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::WindowId,
};

use super::{Display, Request};
use crate::app::NoGraphics;

pub(in crate::app) trait Client {
    /// Returns whether to go on.
    fn frame(&mut self, display: &mut Display) -> anyhow::Result<bool>;

    fn event(&mut self, _display: &mut Display, _event: &WindowEvent) {}

    /// Called once, unless a frame failed.
    fn close(&mut self) -> anyhow::Result<()>;
}

struct Handler<C, F> {
    start: Option<(Request, F)>,
    running: Option<(C, Display)>,
    outcome: anyhow::Result<()>,
}

/// Opens a window, and runs the client that `make` gives until either ends.
pub(in crate::app) fn show<C: Client>(
    request: Request,
    make: impl FnOnce(&Display) -> anyhow::Result<C>,
) -> anyhow::Result<()> {
    let advice =
        "run it on a desktop, set DISPLAY or WAYLAND_DISPLAY, or use `simulate`, `screenshot` or `bench --offscreen`";
    let event_loop = EventLoop::new().map_err(|error| {
        // winit puts a path of its own source in front of the cause.
        let error = error.to_string();
        NoGraphics(format!(
            "there is no display ({}): {advice}",
            error.rsplit(": ").next().unwrap_or_default().trim_end_matches('.')
        ))
    })?;
    let mut handler = Handler { start: Some((request, make)), running: None, outcome: Ok(()) };
    event_loop.run_app(&mut handler)?;
    handler.outcome
}

impl<C: Client, F: FnOnce(&Display) -> anyhow::Result<C>> ApplicationHandler for Handler<C, F> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some((request, make)) = self.start.take() else { return };
        match Display::open(event_loop, request).and_then(|display| Ok((make(&display)?, display))) {
            Ok(running) => self.running = Some(running),
            Err(error) => {
                self.outcome = Err(error);
                event_loop.exit();
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some((client, display)) = &mut self.running else { return };
        let go_on = match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => Ok(false),
            WindowEvent::RedrawRequested => client.frame(display),
            other => return client.event(display, &other),
        };
        if !matches!(go_on, Ok(true)) {
            self.outcome = go_on.and_then(|_| client.close());
            self.running = None;
            event_loop.exit();
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        event_loop.set_control_flow(ControlFlow::Wait);
        self.running.iter().for_each(|(_, display)| display.window.request_redraw());
    }
}
