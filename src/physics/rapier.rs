//! The Full tier inside a rapier world that the caller owns and steps.

use std::{collections::BTreeSet, sync::OnceLock};

use glam::{Mat3, Vec3};
use hecs::Entity;
use rapier3d::{
    parry::{
        bounding_volume::{Aabb, BoundingVolume},
        query,
        shape::{ConvexPolyhedron, HeightField, HeightFieldFlags},
        utils::Array2,
    },
    prelude::{
        CoefficientCombineRule, Collider, ColliderBuilder, ColliderHandle, InteractionGroups, MassProperties,
        PhysicsWorld, Pose as Isometry, QueryFilter, RigidBody, RigidBodyBuilder, RigidBodyHandle, RigidBodyType,
        SharedShape,
    },
};
use rustc_hash::FxHashMap;

use super::{
    BALL_SPIN_DAMPING, BodyId, BodyState, Environment, FullTierBackend, Gap, Heft, NewBody, Solid, Velocity, Visitor,
    dispatcher::Dispatcher,
    polyhedron::{Polyhedron, scale_mass},
};
use crate::{
    error::Error,
    landscape::{Ground, Hull, Pose, ShapeId},
};

/// Kilograms, and kilogram square metres. From 1e20 on, rapier takes a body to be immovable.
const HEAVIEST: f32 = 1e19;
/// Metres a second below which it matters what a body lies on.
const SLOW: f32 = 0.5;
/// A body that moves more than this share of its radius in a step sweeps other moving bodies.
const BULLET_TRAVEL: f32 = 0.75;
/// Up to this many colliders of yours are tested one by one, which beats a walk of rapier's tree.
const FEW_COLLIDERS: usize = 8;

/// What rockfield keeps about its bodies in your rapier world. It never touches the user data or
/// collision groups of yours.
pub struct RapierBodies {
    environment: Environment,
    /// Per hull, at radius 1 and mass 1. A sphere has no polyhedron.
    templates: Vec<(Option<ConvexPolyhedron>, MassProperties)>,
    ground: Option<ColliderHandle>,
    groups: InteractionGroups,
    rocks: FxHashMap<ColliderHandle, Held>,
    /// The bodies that promote, as their handles' parts: in a fixed order, and quick to find.
    strikers: BTreeSet<(u32, u32)>,
}

/// A rock that has a body.
struct Held {
    entity: Entity,
    shape: ShapeId,
    /// Metres.
    radius: f32,
    /// Kilograms.
    mass: f32,
    /// It has a force of ours, for one step.
    is_pressed: bool,
}

/// [`RapierBodies`] together with their world, for the length of one call.
pub struct RapierBackend<'a> {
    bodies: &'a mut RapierBodies,
    physics: &'a mut PhysicsWorld,
    /// Found on first use. They cannot change while the world is borrowed.
    few_obstacles: OnceLock<[Option<(ColliderHandle, Aabb)>; FEW_COLLIDERS]>,
}

impl RapierBodies {
    /// Adds the ground's collider to `physics`, whose gravity and timestep must be the simulation's.
    pub fn new(physics: &mut PhysicsWorld, environment: &Environment) -> Result<Self, Error> {
        if !physics.gravity.abs_diff_eq(Vec3::NEG_Y * environment.gravity, 1e-4) {
            return Err(Error::invalid(
                "gravity.down",
                format!("({}) must match the rapier world's gravity {}", environment.gravity, physics.gravity),
            ));
        }
        let timestep = physics.integration_parameters.dt;
        if (timestep / environment.timestep - 1.0).abs() > 1e-4 {
            return Err(Error::invalid(
                "time.tick_rate",
                format!("must match the rapier world's {} steps a second", timestep.recip()),
            ));
        }
        let templates = environment.shapes.hulls().map(template).collect::<Result<_, _>>()?;
        let ground = environment.ground.as_ref().map(|ground| {
            let material = environment.material;
            physics.insert_collider(
                ColliderBuilder::new(heightfield(ground)).friction(material.friction).restitution(material.restitution),
                None,
            )
        });
        Ok(Self {
            environment: environment.clone(),
            templates,
            ground,
            groups: InteractionGroups::all(),
            rocks: FxHashMap::default(),
            strikers: BTreeSet::new(),
        })
    }

    /// Speeds up contacts between rocks and the ground, and leaves all other queries to parry. It
    /// replaces the world's query dispatcher, so do not call it if you have set one of your own.
    pub fn install_dispatcher(&self, physics: &mut PhysicsWorld) {
        let collider = self.ground.and_then(|ground| physics.colliders.get(ground));
        if let Some((ground, collider)) = self.environment.ground.clone().zip(collider) {
            let heightfield = collider.shared_shape().clone();
            physics.narrow_phase.set_query_dispatcher(Dispatcher { ground, heightfield });
        }
    }

    /// The backend to pass to the two halves of a tick.
    pub fn within<'a>(&'a mut self, physics: &'a mut PhysicsWorld) -> RapierBackend<'a> {
        self.strikers
            .retain(|&(index, generation)| physics.bodies.contains(RigidBodyHandle::from_raw_parts(index, generation)));
        RapierBackend { bodies: self, physics, few_obstacles: OnceLock::new() }
    }

    /// The rock that a collider belongs to.
    pub fn rock(&self, collider: ColliderHandle) -> Option<Entity> {
        self.rocks.get(&collider).map(|held| held.entity)
    }

    /// The ground's collider.
    pub fn ground(&self) -> Option<ColliderHandle> {
        self.ground
    }

    /// Gives these collision groups to every rock's collider, now and later.
    pub fn set_rock_groups(&mut self, physics: &mut PhysicsWorld, groups: InteractionGroups) {
        self.groups = groups;
        let mut handles: Vec<_> = self.rocks.keys().copied().collect();
        handles.sort_by_key(|handle| handle.into_raw_parts());
        for handle in handles {
            if let Some(collider) = physics.colliders.get_mut(handle) {
                collider.set_collision_groups(groups);
            }
        }
    }

    /// Marks a body of yours to promote the rocks that it is about to hit, however far from an
    /// observer. Unmarked bodies meet only rocks that are Full already. A fast one needs rapier's
    /// `ccd_enabled`, as it does against any dynamic body.
    pub fn set_promotes(&mut self, body: RigidBodyHandle, promotes: bool) {
        if promotes {
            self.strikers.insert(body.into_raw_parts());
        } else {
            self.strikers.remove(&body.into_raw_parts());
        }
    }

    /// The collider is yours, and rocks bump into it.
    fn is_obstacle(&self, handle: ColliderHandle, collider: &Collider) -> bool {
        Some(handle) != self.ground
            && !self.rocks.contains_key(&handle)
            && collider.is_enabled()
            && !collider.is_sensor()
            && collider.collision_groups().test(self.groups)
    }

    fn shape(&self, id: ShapeId, radius: f32) -> Option<SharedShape> {
        let &(Some(ref polyhedron), unit) = self.templates.get(id.index())? else {
            return Some(SharedShape::ball(radius));
        };
        let scaled = polyhedron.clone().scaled(Vec3::splat(radius))?;
        Some(SharedShape::new(Polyhedron { scaled, shapes: self.environment.shapes.clone(), id, radius, unit }))
    }
}

pub(super) fn template(hull: &Hull) -> Result<(Option<ConvexPolyhedron>, MassProperties), Error> {
    let mesh = hull.mesh();
    let polyhedron = || ConvexPolyhedron::from_convex_hull(&mesh.positions).ok_or(Error::FlatShape);
    Ok((
        (!hull.is_sphere()).then(polyhedron).transpose()?,
        MassProperties::with_inertia_matrix(Vec3::ZERO, 1.0, hull.inertia()),
    ))
}

pub(super) fn heightfield(ground: &Ground) -> SharedShape {
    let points = ground.points();
    let heights = Array2::from_fn(points, points, |row, column| ground.heights()[row * points + column]);
    SharedShape::new(HeightField::with_flags(
        heights,
        Vec3::new(ground.size(), 1.0, ground.size()),
        HeightFieldFlags::FIX_INTERNAL_EDGES,
    ))
}

fn isometry(pose: Pose) -> Isometry {
    Isometry::from_parts(pose.position, pose.rotation)
}

fn pack((index, generation): (u32, u32)) -> u64 {
    u64::from(generation) << 32 | u64::from(index)
}

fn handle(body: BodyId) -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(body.0 as u32, (body.0 >> 32) as u32)
}

impl RapierBackend<'_> {
    /// A bullet costs more, so a rock is one only while it is fast.
    fn update_bullet(&mut self, handle: RigidBodyHandle) -> Option<()> {
        let body = self.physics.bodies.get(handle)?;
        let radius = self.bodies.rocks.get(body.colliders().first()?)?.radius;
        let fast = body.linvel().length() * self.bodies.environment.timestep > BULLET_TRAVEL * radius;
        if fast != body.is_ccd_enabled() {
            self.physics.bodies.get_mut(handle)?.enable_ccd(fast);
        }
        Some(())
    }

    /// Whether a collider presses on the ground, or on one of yours that is fixed.
    fn lies_on_level(&self, collider: ColliderHandle) -> bool {
        let pairs = self.physics.contact_pairs_with(collider).filter(|pair| pair.total_impulse_magnitude() > 0.0);
        let mut others = pairs.map(|pair| if pair.collider1 == collider { pair.collider2 } else { pair.collider1 });
        others.any(|other| {
            let parent = self.physics.colliders.get(other).and_then(Collider::parent);
            !self.bodies.rocks.contains_key(&other)
                && parent.and_then(|parent| self.physics.bodies.get(parent)).is_none_or(RigidBody::is_fixed)
        })
    }

    fn heft(&self, body: &RigidBody, collider: &Collider) -> Heft {
        let (rock, properties) = (self.bodies.environment.material, body.mass_properties());
        let combined =
            |theirs, rule, ours| CoefficientCombineRule::combine(theirs, ours, rule, CoefficientCombineRule::Average);
        let mass = if body.is_dynamic() && body.mass() > 0.0 { body.mass() } else { HEAVIEST };
        let turn = |axis| properties.effective_world_inv_inertia.mul_vec(axis) * mass;
        Heft {
            centre_of_mass: body.center_of_mass(),
            mass,
            inverse_inertia: if mass < HEAVIEST {
                Mat3::from_cols(turn(Vec3::X), turn(Vec3::Y), turn(Vec3::Z))
            } else {
                Mat3::ZERO
            },
            friction: combined(collider.friction(), collider.friction_combine_rule(), rock.friction),
            restitution: combined(collider.restitution(), collider.restitution_combine_rule(), rock.restitution),
        }
    }

    fn collider_of(&self, visitor: &Visitor) -> Option<&Collider> {
        self.physics.colliders.get(ColliderHandle::from_raw_parts(visitor.id as u32, (visitor.id >> 32) as u32))
    }

    fn visit(&self, body: &RigidBody, promotes: bool, visitors: &mut Vec<Visitor>) {
        for &handle in body.colliders() {
            let Some(collider) =
                self.physics.colliders.get(handle).filter(|collider| self.bodies.is_obstacle(handle, collider))
            else {
                continue;
            };
            let bounds = collider.shape().compute_bounding_sphere(collider.position());
            let velocity = Velocity { linear: body.velocity_at_point(bounds.center), angular: body.angvel() };
            let visitor = Visitor::new(pack(handle.into_raw_parts()), bounds.center, bounds.radius, velocity, promotes);
            visitors.push(Visitor { heft: Some(self.heft(body, collider)), ..visitor });
        }
    }
}

impl FullTierBackend for RapierBackend<'_> {
    fn insert(&mut self, new: &NewBody) -> Option<BodyId> {
        let RapierBodies { environment, templates, groups, .. } = &*self.bodies;
        let shape = self.bodies.shape(new.shape, new.radius)?;
        let (polyhedron, unit) = &templates[new.shape.index()];
        let mass = new.mass.min(HEAVIEST / new.radius.max(1.0).powi(2));
        let collider = ColliderBuilder::new(shape)
            .mass_properties(scale_mass(unit, mass, new.radius))
            .friction(environment.material.friction)
            .restitution(environment.material.restitution)
            .collision_groups(*groups);

        let rolls = polyhedron.is_none() && environment.can_rest;
        let builder = match new.velocity {
            Some(velocity) => RigidBodyBuilder::dynamic().linvel(velocity.linear).angvel(velocity.angular),
            None => RigidBodyBuilder::fixed(),
        };
        // The Simplified tier has no gyroscopic term, and a tumble must not change at the border.
        let builder = builder.pose(isometry(new.pose)).gyroscopic_forces_enabled(false);
        // The simulation decides when a rock rests. rapier would stop one that is falling slowly.
        let builder = builder.can_sleep(false).angular_damping(if rolls { BALL_SPIN_DAMPING } else { 0.0 });

        let (body, collider) = self.physics.insert(builder, collider);
        let held = Held { entity: new.entity, shape: new.shape, radius: new.radius, mass, is_pressed: false };
        self.bodies.rocks.insert(collider, held);
        self.update_bullet(body);
        Some(BodyId(pack(body.into_raw_parts())))
    }

    fn remove(&mut self, body: BodyId) {
        match self.physics.bodies.get(handle(body)).and_then(|body| body.colliders().first()) {
            Some(collider) => drop(self.bodies.rocks.remove(collider)),
            None => self.bodies.rocks.retain(|&collider, _| self.physics.colliders.contains(collider)),
        }
        self.physics.remove_body(handle(body));
    }

    fn drive(&mut self, id: BodyId, velocity: Velocity, weight: f32) {
        let Some(body) = self.physics.bodies.get_mut(handle(id)) else { return };
        if body.is_fixed() || body.is_sleeping() {
            body.set_body_type(RigidBodyType::Dynamic, true);
            body.wake_up(true);
        }
        body.set_linvel(velocity.linear, false);
        body.set_angvel(velocity.angular, false);
        body.set_gravity_scale(weight, false);
        self.update_bullet(handle(id));
    }

    fn press(&mut self, id: BodyId, velocity: Velocity, weight: f32, change: Velocity) {
        self.drive(id, velocity, weight);
        let Some(body) = self.physics.bodies.get_mut(handle(id)) else { return };
        let Some(held) = body.colliders().first().and_then(|collider| self.bodies.rocks.get_mut(collider)) else {
            return;
        };
        let (environment, rotation) = (&self.bodies.environment, *body.rotation());
        let inertia = environment.shapes.hull(held.shape).inertia() * held.radius * held.radius;
        let scale = held.mass / environment.timestep;
        body.add_force(change.linear * scale, false);
        body.add_torque(rotation * (inertia * (rotation.conjugate() * change.angular)) * scale, false);
        held.is_pressed = true;
    }

    fn fix(&mut self, body: BodyId) {
        if let Some(body) = self.physics.bodies.get_mut(handle(body)) {
            body.set_body_type(RigidBodyType::Fixed, false);
        }
    }

    fn place(&mut self, body: BodyId, pose: Pose) {
        if let Some(body) = self.physics.bodies.get_mut(handle(body)) {
            body.set_position(isometry(pose), true);
        }
    }

    fn state(&mut self, id: BodyId) -> Option<BodyState> {
        self.update_bullet(handle(id))?;
        let body = self.physics.bodies.get(handle(id)).filter(|body| body.is_enabled())?;
        let pose = Pose { position: body.translation(), rotation: *body.rotation() };
        let velocity = Velocity { linear: body.linvel(), angular: body.angvel() };
        let collider = *body.colliders().first()?;
        if std::mem::take(&mut self.bodies.rocks.get_mut(&collider)?.is_pressed) {
            let body = self.physics.bodies.get_mut(handle(id))?;
            body.reset_forces(false);
            body.reset_torques(false);
        }
        let lies_on_level = velocity.linear.length() < SLOW && self.lies_on_level(collider);
        Some(BodyState { lies_on_level, ..BodyState::new(pose, velocity, false) })
    }

    fn visitors(&self, visitors: &mut Vec<Visitor>) {
        let strikers = &self.bodies.strikers;
        for &(index, generation) in strikers {
            let body = self.physics.bodies.get(RigidBodyHandle::from_raw_parts(index, generation));
            if let Some(body) = body.filter(|body| !body.is_sleeping()) {
                self.visit(body, true, visitors);
            }
        }
        for (_, body) in self.physics.active_bodies().filter(|(handle, _)| !strikers.contains(&handle.into_raw_parts()))
        {
            self.visit(body, false, visitors);
        }
    }

    fn resist(&mut self, visitor: &Visitor, change: Velocity) {
        let parent = self.collider_of(visitor).and_then(Collider::parent);
        if let Some(body) =
            parent.and_then(|parent| self.physics.bodies.get_mut(parent)).filter(|body| body.is_dynamic())
        {
            // As an impulse, which respects locked axes.
            body.apply_impulse(change.linear * body.mass(), true);
            body.set_angvel(body.angvel() + change.angular, true);
        }
    }

    fn gap(&self, visitor: &Visitor, rock: &Solid, within: f32) -> Option<Gap> {
        let collider = self.collider_of(visitor)?;
        if let Some(ball) = collider.shape().as_ball() {
            return rock.gap_from_ball(visitor.centre, ball.radius, within);
        }
        let shape = self.bodies.shape(rock.shape, rock.radius)?;
        let contact =
            query::contact(collider.position(), collider.shape(), &isometry(rock.pose), &*shape, within).ok()??;
        Some(Gap::new(contact.dist, contact.normal1, contact.point1))
    }

    fn near_level(&self, centre: Vec3, radius: f32) -> bool {
        let ours = self.bodies.rocks.len() + usize::from(self.bodies.ground.is_some());
        let bounds = Aabb::from_half_extents(centre, Vec3::splat(radius));
        let is_near =
            |collider: &Collider| collider.shape().distance_to_point(collider.position(), centre, true) <= radius;
        let colliders = &self.physics.colliders;
        let yours = colliders.len().saturating_sub(ours);
        if yours > FEW_COLLIDERS {
            let mut near = self.physics.intersect_aabb_conservative(bounds, QueryFilter::default());
            return near.any(|(handle, collider)| self.bodies.is_obstacle(handle, collider) && is_near(collider));
        }
        let few = self.few_obstacles.get_or_init(|| {
            let mut all =
                colliders.iter().filter(|&(handle, collider)| self.bodies.is_obstacle(handle, collider)).take(yours);
            std::array::from_fn(|_| all.next().map(|(handle, collider)| (handle, collider.compute_aabb())))
        });
        few.iter()
            .map_while(Option::as_ref)
            .any(|(handle, its)| its.intersects(&bounds) && is_near(&colliders[*handle]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Settings, Shape, Shapes, Simulation};

    #[test]
    fn a_marked_body_is_forgotten_once_it_is_removed() {
        let simulation =
            Simulation::new(Settings::default(), None, Shapes::new(vec![Shape::sphere()]).unwrap()).unwrap();
        let mut physics = PhysicsWorld::default();
        let mut bodies = RapierBodies::new(&mut physics, simulation.environment()).unwrap();
        for shot in 0..100 {
            let (shell, _) = physics.insert(RigidBodyBuilder::dynamic(), ColliderBuilder::ball(0.1));
            bodies.set_promotes(shell, true);
            if shot > 0 {
                physics.remove_body(shell);
            }
            bodies.within(&mut physics);
        }
        assert_eq!(bodies.strikers.len(), 1);
    }
}
