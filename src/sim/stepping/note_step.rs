//! What a step tells of a rock's stillness.

use crate::{
    contact::{Graph, Outcome},
    landscape::Pose,
    physics::{Environment, Velocity},
    sim::rock::{Footing, Motion, Observation, Rock},
};

/// In touching distances: an overlap from which a rock counts as inside another.
pub(crate) const EMBEDDED: f32 = 10.0;

/// Updates a rock's progress towards rest after its step, in either tier.
#[inline]
pub(crate) fn note_step(
    (rock, pose, velocity): (&Rock, &Pose, &Velocity),
    motion: &mut Motion,
    graph: &Graph,
    environment: &Environment,
    settle_speed: f32,
    has_footing_in_backend: bool,
) {
    let Outcome { has_footing, overlap, solver_mass } = motion.slot.map(|slot| graph.outcome(slot)).unwrap_or_default();
    let (pull, overlaps) = (environment.gravity * motion.immersion.weight(), overlap > 1.0);
    let footing = if pull == 0.0 && !overlaps {
        Footing::Unneeded
    } else if motion.immersion.is_afloat() && !overlaps {
        Footing::Water
    } else if has_footing || has_footing_in_backend {
        Footing::Solid
    } else {
        Footing::None
    };
    let seen = Observation { pose: *pose, velocity, radius: rock.radius, pull, footing, overlaps };
    motion.stillness.advance(seen, settle_speed, environment.timestep);
    (motion.is_new, motion.is_embedded, motion.solver_mass) = (false, overlap > EMBEDDED, solver_mass);
}
