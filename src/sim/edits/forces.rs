//! Pushing rocks from outside, in any tier.

use glam::{Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use tracing::instrument;

use crate::{
    error::Error,
    landscape::Pose,
    limits::{check, check_vector},
    physics::{MAX_SPEED, Velocity},
    sim::{
        Simulation,
        rock::{InBackend, Motion, Rock, Step},
        simulation::Phase,
    },
};

/// Throws every rock whose centre is within `radius` outward, and about 45 degrees up.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// rocks.spawn(&mut world, rocks.seated(2.0, 0.0, 0.5)?)?;
/// assert_eq!(rocks.blast(&mut world, Blast::new(Vec3::ZERO, 5.0, 12.0))?, 1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Blast {
    /// The centre.
    pub position: Vec3,
    /// Metres.
    pub radius: f32,
    /// Metres a second added at the centre, falling linearly to a third at the rim.
    pub speed: f32,
}

impl Blast {
    /// See the fields.
    pub fn new(position: Vec3, radius: f32, speed: f32) -> Self {
        Self { position, radius, speed }
    }

    /// Refuses a field that is out of its range, as the call that takes it would.
    pub fn validate(&self) -> Result<(), Error> {
        check_vector("position", self.position, 1e9)?;
        check("radius", self.radius, 0.0..=20_000.0)?;
        check("speed", self.speed, 0.0..=MAX_SPEED)
    }

    /// The velocity that it adds at a position, or `None` outside it.
    pub fn kick(&self, position: Vec3) -> Option<Vec3> {
        let offset = position - self.position;
        let along = offset.length() / self.radius;
        (along <= 1.0).then(|| {
            (offset.with_y(0.0).normalize_or_zero() + Vec3::Y).normalize() * self.speed * (1.0 - along * 2.0 / 3.0)
        })
    }
}

impl Simulation {
    /// Applies `impulse`, in newton seconds, through a rock's centre of mass.
    pub fn apply_impulse(&mut self, world: &mut World, entity: Entity, impulse: Vec3) -> Result<(), Error> {
        let position =
            world.query_one_mut::<hecs::With<&Pose, &Rock>>(entity).map_err(|_| Error::NotARock(entity))?.position;
        self.apply_impulse_at(world, entity, impulse, position)
    }

    /// Applies `impulse`, in newton seconds, at a point in the world, so that it also spins the rock.
    pub fn apply_impulse_at(
        &mut self,
        world: &mut World,
        entity: Entity,
        impulse: Vec3,
        point: Vec3,
    ) -> Result<(), Error> {
        check_vector("impulse", impulse, 1e24)?;
        check_vector("point", point, 1e9)?;
        let (rock, pose) = world.query_one_mut::<(&Rock, &Pose)>(entity).map_err(|_| Error::NotARock(entity))?;
        let linear = (impulse.as_dvec3() / f64::from(rock.mass)).clamp_length_max(MAX_SPEED.into()).as_vec3();
        let torque = pose.rotation.conjugate() * (point - pose.position).clamp_length_max(rock.radius).cross(linear);
        let angular =
            pose.rotation * (self.environment.shapes.hull(rock.shape).inverse_inertia * torque) / rock.radius.powi(2);
        self.push(world, entity, Velocity { linear, angular });
        Ok(())
    }

    /// Returns how many rocks it threw. It costs what is within its radius.
    #[instrument(skip_all)]
    pub fn blast(&mut self, world: &mut World, blast: Blast) -> Result<usize, Error> {
        blast.validate()?;
        // Like an observer, it acts on a streamed world up to the streaming radius.
        let reach = blast.radius.min(self.settings.streaming.radius);
        self.load_about(world, [[-reach, reach].map(|by| blast.position.xz() + by)])?;
        let is_caught = |rock: &Rock, pose: &Pose| {
            blast.kick(pose.position).is_some_and(|kick| !rock.is_anchored || self.severity_of(kick, rock).is_some())
        };
        let caught = self.select(world, blast.position, blast.radius, is_caught);
        self.push_all(world, &caught, |position| blast.kick(position).unwrap_or_default());
        Ok(caught.len())
    }

    /// Ends the rest of every rock that reaches into a box. Rocks that stood on a cliff, or that
    /// a changed friction no longer holds, then slide.
    pub fn wake_in_box(&mut self, world: &mut World, low: Vec3, high: Vec3) -> Result<(), Error> {
        // Metres, for rocks that lie just clear of the box.
        const MARGIN: f32 = 0.05;
        check_vector("low", low, 1e9)?;
        check_vector("high", high, 1e9)?;
        let (low, high) = (low.min(high), low.max(high));
        let reaches = |rock: &Rock, &Pose { position, .. }: &Pose| {
            position.clamp(low, high).distance(position) < rock.radius + MARGIN
        };
        let rocks = self.select(world, (low + high) / 2.0, low.distance(high) / 2.0 + MARGIN, reaches);
        self.push_all(world, &rocks, |_| Vec3::ZERO);
        Ok(())
    }

    /// Adds velocity to a rock, and ends its rest. What lies on it falls once it has really left.
    pub(crate) fn push(&mut self, world: &mut World, entity: Entity, added: Velocity) {
        self.wake(world, entity);
        if let Ok((velocity, motion)) = world.query_one_mut::<(&mut Velocity, &mut Motion)>(entity) {
            velocity.linear = (velocity.linear + added.linear).clamp_length_max(MAX_SPEED);
            velocity.angular += added.angular;
            motion.stillness.restart();
            if added != Velocity::default() {
                motion.stillness.forget_resting_pose();
            }
            motion.in_backend = InBackend::Stale;
            if self.phase == Phase::BetweenHalves && motion.step == Step::Free {
                motion.step = Step::Waits;
            }
        }
    }
}
