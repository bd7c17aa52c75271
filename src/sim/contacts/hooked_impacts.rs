//! Impacts of a rock's body on a collider with hooks. Only the backend's step can tell whether the two collide, so
//! they are in no solve of ours, and are recognised a tick later by the speed that the rock has lost.

use glam::Vec3;
use hecs::{Entity, World};

use crate::{
    physics::{LevelBackend, Probe, Touch, Velocity},
    sim::{Impact, Struck, rock::Rock},
};

/// A point of a rock that reaches a collider in the coming step.
struct Approach {
    rock: Entity,
    touch: Touch,
    /// From the rock's centre to the point.
    arm: Vec3,
    velocity: Velocity,
    /// Metres a second at which the two are closing.
    speed: f32,
}

#[derive(Default)]
pub(crate) struct HookedImpacts(Vec<Approach>);

impl HookedImpacts {
    /// Keeps the first point of each pair that closes faster than `least_speed`.
    pub fn note<'a>(
        &mut self,
        level: &mut impl LevelBackend,
        touches: impl Iterator<Item = (&'a Probe, &'a Touch)>,
        least_speed: f32,
        timestep: f32,
    ) {
        for (&Probe { entity: rock, pose, velocity, .. }, &touch) in touches {
            let (gap, visitor) = (touch.gap, touch.visitor.and_then(|id| level.visitor(id)));
            let arm = gap.point + gap.direction * gap.distance - pose.position;
            let theirs = visitor.map_or(Vec3::ZERO, |(visitor, _)| visitor.velocity_at(gap.point));
            let speed = (theirs - velocity.at(arm)).dot(gap.direction);
            if speed > least_speed && speed * timestep > gap.distance {
                self.0.push(Approach { rock, touch, arm, velocity, speed });
            }
        }
        let pair = |approach: &Approach| (approach.rock, approach.touch.collider);
        self.0.sort_by(|a, b| pair(a).cmp(&pair(b)).then(a.touch.gap.distance.total_cmp(&b.touch.gap.distance)));
        self.0.dedup_by_key(|approach| pair(approach));
    }

    /// Those that were noted in the last tick, and lost over half of their closing speed in its step. Each comes with
    /// the restitution of its contact.
    pub fn confirm(&mut self, world: &World) -> impl Iterator<Item = (Impact, f32)> {
        self.0.drain(..).filter_map(|Approach { rock, touch, arm, velocity, speed }| {
            let mut query = world.query_one::<(&Rock, &Velocity)>(rock);
            let (its, now) = query.get().ok()?;
            let (point, normal) = (touch.gap.point, touch.gap.direction);
            let impulse = its.mass * (now.linear - velocity.linear).dot(normal).max(0.0);
            let impact = Impact { rock, other: Struck::Collider(touch.collider), point, normal, speed, impulse };
            ((now.at(arm) - velocity.at(arm)).dot(normal) > speed / 2.0).then_some((impact, touch.restitution))
        })
    }
}
