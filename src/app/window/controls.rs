//! Keys and mouse, as what they mean.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashSet;
use winit::{
    event::{MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::{KeyCode, PhysicalKey},
};

pub(super) const HELP: [(&str, &str); 14] = [
    ("drag, wheel", "orbit, zoom"),
    ("click", "blast"),
    ("G", "throw a rock"),
    ("O", "pour rocks"),
    ("X, C", "dig, fill"),
    ("WASD", "steer, or fly"),
    ("R", "autopilot"),
    ("F", "free camera"),
    ("Q, E, Shift", "down, up, fast"),
    ("Space, N", "pause, step"),
    ("T", "show tiers"),
    ("P, H", "panel, overlay"),
    ("F9", "lose the device"),
    ("Esc", "quit"),
];
/// Points that a press may travel and still be a click.
const CLICK_SLOP: f32 = 5.0;
const RADIANS_PER_POINT: f32 = 0.004;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    /// At a pixel.
    Blast(Vec2),
    Throw(Vec2),
    Pour(Vec2),
    Dig(Vec2),
    Fill(Vec2),
    /// Radians to the right and down.
    Turn(Vec2),
    Zoom(f32),
    Autopilot,
    FreeCamera,
    Pause,
    Step,
    Tiers,
    Panel,
    Overlay,
    LoseDevice,
    Quit,
}

#[derive(Default)]
pub(super) struct Controls {
    pub commands: Vec<Command>,
    held: FxHashSet<KeyCode>,
    cursor: Option<Vec2>,
    /// Points that the cursor has travelled with a button down.
    dragged: Option<f32>,
}

impl Controls {
    /// `taken` says that the overlay used the event. Releases count all the same, so nothing sticks.
    pub fn event(&mut self, event: &WindowEvent, taken: bool, centre: Vec2, pixels_per_point: f32) {
        let cursor = self.cursor.unwrap_or(centre);
        match *event {
            WindowEvent::Focused(false) => (self.held, self.dragged) = Default::default(),
            WindowEvent::KeyboardInput { ref event, is_synthetic, .. } => {
                let PhysicalKey::Code(key) = event.physical_key else { return };
                if !event.state.is_pressed() {
                    self.held.remove(&key);
                } else if !taken && !is_synthetic && (self.held.insert(key) || key == KeyCode::KeyN) {
                    self.commands.extend(command(key, cursor));
                }
            }
            WindowEvent::CursorMoved { position, .. } => {
                let position = *self.cursor.insert(Vec2::new(position.x as f32, position.y as f32));
                let moved = (position - cursor) / pixels_per_point;
                if let Some(dragged) = &mut self.dragged {
                    *dragged += moved.length();
                    self.commands.push(Command::Turn(moved * RADIANS_PER_POINT));
                }
            }
            WindowEvent::MouseInput { state, .. } if state.is_pressed() => self.dragged = (!taken).then_some(0.0),
            WindowEvent::MouseInput { button, .. } => {
                let clicked =
                    self.dragged.take().is_some_and(|dragged| dragged < CLICK_SLOP) && button == MouseButton::Left;
                self.commands.extend(clicked.then_some(Command::Blast(cursor)));
            }
            WindowEvent::MouseWheel { delta, .. } if !taken => self.commands.push(Command::Zoom(match delta {
                MouseScrollDelta::LineDelta(_, lines) => lines,
                MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / pixels_per_point / 40.0,
            })),
            _ => {}
        }
    }

    /// The held keys as a direction in the camera's frame, longer with Shift.
    pub fn direction(&self) -> Vec3 {
        let axis = |plus, minus| f32::from(self.held.contains(&plus)) - f32::from(self.held.contains(&minus));
        let boost =
            if self.held.contains(&KeyCode::ShiftLeft) || self.held.contains(&KeyCode::ShiftRight) { 5.0 } else { 1.0 };
        Vec3::new(
            axis(KeyCode::KeyD, KeyCode::KeyA),
            axis(KeyCode::KeyE, KeyCode::KeyQ),
            axis(KeyCode::KeyS, KeyCode::KeyW),
        ) * boost
    }
}

fn command(key: KeyCode, cursor: Vec2) -> Option<Command> {
    Some(match key {
        KeyCode::KeyG => Command::Throw(cursor),
        KeyCode::KeyO => Command::Pour(cursor),
        KeyCode::KeyX => Command::Dig(cursor),
        KeyCode::KeyC => Command::Fill(cursor),
        KeyCode::KeyR => Command::Autopilot,
        KeyCode::KeyF => Command::FreeCamera,
        KeyCode::Space => Command::Pause,
        KeyCode::KeyN => Command::Step,
        KeyCode::KeyT => Command::Tiers,
        KeyCode::KeyP => Command::Panel,
        KeyCode::KeyH => Command::Overlay,
        KeyCode::F9 => Command::LoseDevice,
        KeyCode::Escape => Command::Quit,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losing_focus_lets_go_of_held_keys() {
        let mut controls = Controls { held: [KeyCode::KeyW].into_iter().collect(), ..Controls::default() };
        assert_eq!(controls.direction(), Vec3::NEG_Z);
        controls.event(&WindowEvent::Focused(false), false, Vec2::ZERO, 1.0);
        assert_eq!(controls.direction(), Vec3::ZERO);
    }

    #[test]
    fn a_drag_turns_as_far_on_a_screen_of_finer_pixels() {
        let turn = |pixels_per_point: f32| {
            let mut controls = Controls { dragged: Some(0.0), ..Controls::default() };
            let position = (100.0 * pixels_per_point, 0.0).into();
            let event = WindowEvent::CursorMoved { device_id: winit::event::DeviceId::dummy(), position };
            controls.event(&event, false, Vec2::ZERO, pixels_per_point);
            controls.commands
        };
        assert_eq!([turn(1.0), turn(2.0)], [[Command::Turn(Vec2::X * 100.0 * RADIANS_PER_POINT)]; 2]);
    }
}
