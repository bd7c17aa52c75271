//! Which impacts are hard enough to break a rock, and the rocks that are due to break.

use glam::Vec3;
use hecs::{Entity, World};
use rustc_hash::FxHashMap;

use crate::{
    contact::{Hit, Slot},
    landscape::Pose,
    physics::{Environment, Velocity},
    sim::{Impact, contacts::Members, rock::Rock},
};

/// The share of its breaking speed by which an impulse must be able to change a rock's speed. It keeps a pebble from
/// breaking a boulder.
const LEAST_JOLT: f32 = 0.1;

/// The share of the energy that an impact has absorbed with which the pieces fly apart.
const IMPACT_BURST: f32 = 0.2;

/// Why a rock is due to break.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cause {
    /// The closing speed over the breaking speed.
    pub severity: f32,
    /// In the rock's frame, and in its radii.
    pub point: Vec3,
    /// Joules with which the pieces fly apart.
    pub energy: f32,
    /// Metres a second that the pieces of an anchored rock start with.
    pub kick: Vec3,
}

/// A point of the world as [`Cause::point`] has it.
pub(super) fn in_rock(point: Vec3, pose: Pose, radius: f32) -> Vec3 {
    (pose.rotation.conjugate() * (point - pose.position) / radius).clamp_length_max(1.0)
}

#[derive(Default)]
pub(crate) struct Breaking {
    /// Each with its id.
    pub due: FxHashMap<Entity, (u32, Cause)>,
    /// Scratch.
    pub order: Vec<(f32, u32, Entity)>,
}

impl Breaking {
    pub fn note(&mut self, entity: Entity, rock: &Rock, cause: Cause) {
        let (_, known) = self.due.entry(entity).or_insert((rock.id, Cause::default()));
        let hardest = if cause.severity > known.severity { cause } else { *known };
        *known = Cause { energy: known.energy + cause.energy, kick: known.kick + cause.kick, ..hardest };
    }

    /// Notes one side of an impact, if it breaks the rock. `pose` is the rock's when it was hit.
    fn note_impact(
        &mut self,
        (entity, rock): (Entity, &Rock),
        pose: Pose,
        collision: Collision,
        environment: &Environment,
    ) {
        let Some(strength) = environment.material_of(rock.shape).breaking_speed else { return };
        if collision.speed >= strength && collision.impulse >= LEAST_JOLT * strength * rock.mass {
            let absorbed = collision.impulse * collision.speed / 2.0 * (1.0 - collision.restitution);
            let point = in_rock(collision.point, pose, rock.radius);
            let cause = Cause {
                severity: collision.speed / strength,
                point,
                energy: absorbed * IMPACT_BURST,
                kick: Vec3::ZERO,
            };
            self.note(entity, rock, cause);
        }
    }

    /// Notes the hits of a solve, once its rocks have been moved. Returns how many it looked at.
    pub fn note_hits(&mut self, world: &mut World, members: &Members, environment: &Environment) -> usize {
        let Some(weakest) = environment.least_breaking_speed() else { return 0 };
        let mut hits = 0;
        for &Hit { bodies, point, speed, impulse, restitution, .. } in
            members.graph.hits().filter(|hit| hit.speed >= weakest)
        {
            hits += 1;
            if bodies.iter().any(|&slot| is_yet_to_land(world, members, slot)) {
                continue;
            }
            for (slot, entity) in bodies.into_iter().filter_map(|slot| Some((slot, members.entity(slot)?))) {
                let body = members.graph.body(slot);
                let pose = Pose { position: body.position.into(), rotation: body.rotation };
                if let Ok(rock) = world.query_one_mut::<&Rock>(entity) {
                    self.note_impact(
                        (entity, rock),
                        pose,
                        Collision { point, speed, impulse, restitution },
                        environment,
                    );
                }
            }
        }
        hits
    }

    /// Notes an impact that was in no solve of ours.
    pub fn note_hooked(&mut self, world: &World, impact: &Impact, restitution: f32, environment: &Environment) {
        if let Ok((rock, &pose)) = world.query_one::<(&Rock, &Pose)>(impact.rock).get() {
            let collision =
                Collision { point: impact.point, speed: impact.speed, impulse: impact.impulse, restitution };
            self.note_impact((impact.rock, rock), pose, collision, environment);
        }
    }
}

/// As in [`Impact`].
#[derive(Clone, Copy)]
struct Collision {
    point: Vec3,
    speed: f32,
    impulse: f32,
    /// Of the two together.
    restitution: f32,
}

/// A backend may end a step with a fast body just short of what it hits. The next solve then finds the hit again.
fn is_yet_to_land(world: &mut World, members: &Members, slot: Slot) -> bool {
    let body = members.graph.body(slot);
    let Some(entity) = members.entity(slot).filter(|_| body.in_backend && members.graph.is_moving(slot)) else {
        return false;
    };
    let (Ok(now), Some([_, solved])) = (world.query_one_mut::<&Velocity>(entity), members.graph.twists(slot)) else {
        return false;
    };
    let (predicted, delivered) = (solved.linear - body.twist.linear, now.linear - Vec3::from(body.twist.linear));
    delivered.dot(predicted.into()) < predicted.length_squared() / 2.0
}
