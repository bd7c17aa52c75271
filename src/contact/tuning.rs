//! The numbers that decide how contacts behave. A radius here is that of the smaller rock.

/// Metres within which two rocks touch, and the same in radii for a pebble. Other tolerances are
/// multiples of this touching distance.
pub(super) const TOUCHING: f32 = 0.01;
pub(super) const TOUCHING_RADII: f32 = 1.0 / 30.0;
/// Touching distances: the overlap that is left alone, so that a resting contact does not jitter.
pub(super) const SLOP: f32 = 0.2;
/// Touching distances: the gap within which a contact joins an island and counts as a support, with no load.
pub(super) const LINKED: f32 = 0.5;
/// Touching distances: an overlap that a backend has failed to undo, or that wedges a resting rock.
pub(super) const SUNK: f32 = 1.5;
/// Radii: an overlap in which a rock is inside another, so that no side of it is the right way out.
pub(super) const EMBEDDED: f32 = 0.4;
/// Radii a tick: the relative speed from which a pair is followed along its path.
pub(super) const SWEPT: f32 = 0.3;
/// Radii a tick: the relative speed at which a backend could let two bodies pass through each other.
pub(super) const TUNNELLING: f32 = 0.75;
/// Metres of radius below which a backend's tolerances, which are millimetres, let rocks sink into each other.
pub(super) const PEBBLE: f32 = 0.1;
/// Radians a tick: the relative spin at which no face stays on another, so that one point serves.
pub(super) const TUMBLING: f32 = 0.05;

/// Radii: the lever with which a single point between two hulls resists rolling. It stands for the corners beside
/// the point. Between rounded hulls it shrinks with the ratio of their sizes, or a mixed heap would stand too steep.
/// On a flat side it stays whole, or a pebble could tumble there for good.
pub(super) const ROLLING_LEVER: f32 = 0.07;
/// Radii: the same for a corner on the ground. With none, a rock could spin on one for good.
pub(super) const CORNER_LEVER: f32 = 0.002;
/// Ticks by which a corner is turned on before it takes an impulse from the ground. Half gives its path
/// through the tick, and 1 its velocity at the end. With none it lands too far ahead, and brakes the rock.
pub(super) const LEAD: f32 = 0.64;
/// The same on the caller's level, which names only the corners of one face, so that fewer of them brake.
pub(super) const LEVEL_LEAD: f32 = 0.38;

/// Touching distances: the drop from which a rock bounces. That is 1 m/s for all but pebbles.
pub(super) const BOUNCE_DROP: f32 = 5.0;
/// The share of an overlap that a substep undoes, and the most metres a second that this takes.
pub(super) const RECOVERY: f32 = 0.3;
pub(super) const RECOVERY_SPEED: f32 = 1.0;
/// Metres a second: the most of its last impulse that a contact starts from. More was an impact and no
/// load, and a few iterations could not take it back before it threw a pebble.
pub(super) const WARM_START_SPEED: f32 = 10.0;

/// Substeps in a tick, as in rapier. Each has one iteration before the bodies move, and one after.
pub(super) const SUBSTEPS: usize = 4;
/// The share of a tick's gain in speed that a body under a steady force moves at: (1 + 2 + 3 + 4) / 16.
pub(crate) const TRAVEL_SHARE: f32 = (SUBSTEPS + 1) as f32 / (2 * SUBSTEPS) as f32;
/// Iterations in place of each one, for a stiff contact. With fewer, a tower of twenty cubes sways.
pub(super) const STIFF_ITERATIONS: usize = 8;
/// Radii that a rock falls in a tick from rest, from which its contacts are stiff.
pub(super) const STIFF_FALL: f32 = 0.12;
/// The same for all while a body of the caller's forces its way into rocks, and the metres a second in a tick
/// that count as forcing: twice a rock's weight. With fewer, a heap would yield to a loader too easily.
pub(super) const FORCED_ITERATIONS: usize = 4;
pub(super) const FORCING_SPEED: f32 = 0.33;

/// A few iterations cannot carry a load through a much lighter body, so a boulder would sink through
/// pebbles. A squeezed body is therefore solved as heavy enough that the squeeze would change its speed
/// by only this many metres a second in a tick. Its weight stays what it is.
pub(super) const SQUEEZE_SPEED: f32 = 0.15;
/// It stays this many times lighter than what presses on it, so rocks of like size are left alone.
pub(super) const MASS_RATIO: f32 = 3.0;
/// The least share of that mass that it keeps from one tick to the next.
pub(super) const MASS_DECAY: f32 = 0.8;
/// Metres a second: the most of a push from outside that a backend's own contacts are left to stop.
pub(crate) const HARDEST_PUSH: f32 = 4.0;

/// Metres a second squared: the gravity for which the speeds and times of sleep are given.
pub(crate) const EARTH: f32 = 9.81;
/// Metres a second that an impact must give a rock in a heap to wake it. Less would lift it by half a
/// centimetre. The second is the same with no gravity.
pub(super) const WAKE_SPEED: f32 = 0.3;
pub(super) const LEAST_WAKE_SPEED: f32 = 0.005;
/// Its own weights: the sideways push that a rock in a heap holds besides friction, as its neighbours hold it.
pub(super) const INTERLOCKING: f32 = 1.5;

/// Metres within which a rock of this radius touches another that is no smaller.
#[inline(always)]
pub(crate) fn touching_distance(radius: f32) -> f32 {
    (radius * TOUCHING_RADII).min(TOUCHING)
}

/// [`touching_distance`] for eight radii.
#[inline(always)]
pub(super) fn touching_distances<L: super::lanes::Lanes>(radii: L) -> L {
    (radii * TOUCHING_RADII).min(radii.splat(TOUCHING))
}
