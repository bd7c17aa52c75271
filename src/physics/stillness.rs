//! Whether one body is going anywhere.
//!
//! rapier puts whole islands to sleep, so one trembling rock would keep a large heap awake for good.

use crate::landscape::Pose;

/// A body whose corners stay within this many metres for this many seconds is still.
const DISTANCE: f32 = 0.06;
const TIME: f32 = 1.0;

pub(super) struct Stillness {
    /// Metres.
    pub radius: f32,
    anchor: Pose,
    /// Seconds spent near the anchor.
    elapsed: f32,
}

impl Stillness {
    pub fn new(anchor: Pose, radius: f32) -> Self {
        Self { radius, anchor, elapsed: 0.0 }
    }

    pub fn restart(&mut self) {
        self.elapsed = 0.0;
    }

    /// Notes a step of `timestep` seconds, and returns whether the body is still.
    pub fn advance(&mut self, pose: Pose, timestep: f32) -> bool {
        let swung = (self.anchor.rotation.conjugate() * pose.rotation).xyz().length() * 2.0 * self.radius;
        self.elapsed += timestep;
        if pose.position.distance(self.anchor.position).max(swung) > DISTANCE {
            (self.anchor, self.elapsed) = (pose, 0.0);
        }
        self.elapsed > TIME
    }
}
