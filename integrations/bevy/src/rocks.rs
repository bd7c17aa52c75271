use bevy::{ecs::system::SystemParam, prelude::*};
use rockfield::{
    Blast, Counts, Crater, Error, Ground, ImpactSettings, Pose, RayHit, RockState, Settings, Shape, ShapeId,
    Simulation, Tier, TierSettings, Velocity, hecs,
};

use crate::{RockField, RockId, field::Field, lifecycle::is_current};

/// What a system can do to rocks, and ask of them, in any tier. [`Simulation`] says what each costs. In
/// the fixed schedule, run the system before [`RockfieldSet::BeforePhysics`](crate::RockfieldSet), or a
/// change may come a tick late.
///
/// If the [`RockField`] is inserted late or removed, run the system only if [`rocks_exist`].
#[derive(SystemParam)]
pub struct Rocks<'w, 's> {
    pub(crate) field: ResMut<'w, Field>,
    pub(crate) description: Res<'w, RockField>,
    ids: Query<'w, 's, &'static RockId>,
}

/// A run condition: the [`RockField`] has been built, and has not changed since.
pub fn rocks_exist(world: &World) -> bool {
    world.contains_resource::<Field>() && is_current(world)
}

/// Where a ray ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RockHit {
    /// `None` for the ground.
    pub rock: Option<RockId>,
    /// Metres from the origin.
    pub distance: f32,
    /// On the rock's hull, or on the ground.
    pub point: Vec3,
    /// The unit vector out of the surface there.
    pub normal: Vec3,
}

impl Rocks<'_, '_> {
    pub(crate) fn parts_for(&mut self, rock: RockId) -> (&mut Simulation, &mut hecs::World, hecs::Entity) {
        let rock = self.field.entity(rock);
        let (simulation, world) = self.parts();
        (simulation, world, rock)
    }

    pub(crate) fn parts(&mut self) -> (&mut Simulation, &mut hecs::World) {
        let Field { simulation, world, .. } = &mut *self.field;
        (simulation, world)
    }

    /// Returns how many rocks it threw.
    pub fn blast(&mut self, blast: Blast) -> Result<usize, Error> {
        let (simulation, world) = self.parts();
        simulation.blast(world, blast)
    }

    /// Newton seconds, through the centre of mass.
    pub fn apply_impulse(&mut self, rock: RockId, impulse: Vec3) -> Result<(), Error> {
        let (simulation, world, rock) = self.parts_for(rock);
        simulation.apply_impulse(world, rock, impulse)
    }

    /// Newton seconds, at a point in the world.
    pub fn apply_impulse_at(&mut self, rock: RockId, impulse: Vec3, point: Vec3) -> Result<(), Error> {
        let (simulation, world, rock) = self.parts_for(rock);
        simulation.apply_impulse_at(world, rock, impulse, point)
    }

    /// Puts a rock somewhere else. Call it before each tick to carry one.
    pub fn move_rock(&mut self, rock: RockId, to: Pose, velocity: Velocity) -> Result<(), Error> {
        let (simulation, world, rock) = self.parts_for(rock);
        simulation.move_rock(world, rock, to, velocity)
    }

    /// Adds one rock.
    pub fn spawn(&mut self, rock: RockState) -> Result<RockId, Error> {
        let (simulation, world) = self.parts();
        simulation.spawn(world, rock).map(|rock| self.field.name(rock))
    }

    /// Adds all of `rocks` or none.
    pub fn spawn_all(&mut self, rocks: &[RockState]) -> Result<Vec<RockId>, Error> {
        let (simulation, world) = self.parts();
        Ok(simulation.spawn_all(world, rocks)?.into_iter().map(|rock| self.field.name(rock)).collect())
    }

    /// Removes a rock, and lets fall what it supported.
    pub fn despawn(&mut self, rock: RockId) -> Result<(), Error> {
        let (simulation, world, rock) = self.parts_for(rock);
        simulation.despawn(world, rock)
    }

    /// Breaks a rock now, whatever its strength, and returns its pieces. One that is too small stays, and has none.
    pub fn break_rock(&mut self, rock: RockId, point: Vec3) -> Result<Vec<RockId>, Error> {
        let (simulation, world, rock) = self.parts_for(rock);
        Ok(simulation.break_rock(world, rock, point)?.into_iter().map(|piece| self.field.name(piece)).collect())
    }

    /// Adds a shape for rocks that you spawn. It lasts until the [`RockField`] is built again.
    pub fn add_shape(&mut self, shape: Shape) -> Result<ShapeId, Error> {
        self.field.simulation.add_shape(shape)
    }

    /// Digs a crater, or raises a mound.
    pub fn dig(&mut self, crater: Crater) -> Result<(), Error> {
        let (simulation, world) = self.parts();
        simulation.dig(world, crater)
    }

    /// Sets each of the ground's points from `low` to `high`, as (x, z), to `height(x, z, old_height)`.
    pub fn edit_ground(
        &mut self,
        low: Vec2,
        high: Vec2,
        height: impl FnMut(f32, f32, f32) -> f32,
    ) -> Result<(), Error> {
        let (simulation, world) = self.parts();
        simulation.edit_ground(world, low, high, height)
    }

    /// Ends the rest of every rock in a box. Call it with the old bounds of a fixed collider that you moved.
    pub fn wake_in_box(&mut self, low: Vec3, high: Vec3) -> Result<(), Error> {
        let (simulation, world) = self.parts();
        simulation.wake_in_box(world, low, high)
    }

    /// Changes the radii, the pool and the budgets.
    pub fn set_tiers(&mut self, tiers: TierSettings) -> Result<(), Error> {
        self.field.simulation.set_tiers(tiers)
    }

    /// Changes which impacts are reported.
    pub fn set_impacts(&mut self, impacts: ImpactSettings) -> Result<(), Error> {
        self.field.simulation.set_impacts(impacts)
    }

    /// The rock behind an entity from one of bevy_rapier's hits or events, or one that is drawn.
    pub fn rock_of(&self, entity: Entity) -> Option<RockId> {
        self.ids.get(entity).ok().copied()
    }

    /// The first rock or ground along a ray. [`queries`](Self::queries) sees your colliders too.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Result<Option<RockHit>, Error> {
        let hit = self.field.simulation.cast_ray(&self.field.world, origin, direction, max_distance)?;
        Ok(hit.map(|RayHit { rock, distance, point, normal, .. }| RockHit {
            rock: rock.map(|rock| self.field.name(rock)),
            distance,
            point,
            normal,
        }))
    }

    /// The rocks whose centres are within `radius` metres, oldest first.
    pub fn within(&self, centre: Vec3, radius: f32) -> Vec<RockId> {
        self.field
            .simulation
            .rocks_within(&self.field.world, centre, radius)
            .into_iter()
            .map(|rock| self.field.name(rock))
            .collect()
    }

    /// A rock's shape, size, mass, pose and velocity.
    pub fn state(&self, rock: RockId) -> Result<RockState, Error> {
        RockState::of(&self.field.world, self.field.entity(rock))
    }

    /// `None` for a rock that is gone.
    pub fn tier(&self, rock: RockId) -> Option<Tier> {
        Tier::of(&self.field.world, self.field.entity(rock))
    }

    /// How many rocks each tier has, and how many move.
    pub fn counts(&self) -> Counts {
        self.field.simulation.report().counts
    }

    /// A rock lying on the ground at (x, z), ready for [`spawn`](Self::spawn).
    pub fn seated(&self, x: f32, z: f32, radius: f32) -> Result<RockState, Error> {
        self.field.simulation.seated(x, z, radius)
    }

    /// The point on the ground at (x, z); at y = 0 in open space.
    pub fn ground_point(&self, x: f32, z: f32) -> Vec3 {
        self.field.simulation.ground_point(x, z)
    }

    /// The ground, with all that was dug.
    pub fn ground(&self) -> Option<&Ground> {
        self.field.simulation.environment().ground.as_ref()
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        self.field.simulation.settings()
    }
}
