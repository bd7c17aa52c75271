//! Turns real time into fixed ticks.

/// Seconds of simulation that one frame may catch up. Time beyond that is dropped.
const LONGEST_STEP: f32 = 0.07;

#[derive(Default)]
pub(super) struct Clock {
    /// The share of a tick that has passed since the last.
    pub blend: f32,
}

impl Clock {
    /// The ticks that are due after `seconds` more.
    pub fn advance(&mut self, seconds: f32, tick_rate: f32) -> u32 {
        let due = self.blend + (seconds * tick_rate).min((LONGEST_STEP * tick_rate).max(1.0));
        self.blend = due.fract();
        due as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fast_frames_share_ticks_and_a_stall_causes_no_burst() {
        let mut clock = Clock::default();
        assert_eq!((0..256).map(|_| clock.advance(1.0 / 256.0, 60.0)).sum::<u32>(), 60);
        assert_eq!(clock.advance(30.0, 60.0), 4);
        assert_eq!(clock.advance(0.0, 60.0), 0);
    }
}
