use glam::Vec3;
use rapier3d::{
    parry::bounding_volume::Aabb,
    prelude::{ColliderBuilder, ColliderHandle, RigidBody, RigidBodyBuilder, RigidBodyHandle, RigidBodyType},
};

use super::{
    Held, RapierBodies, RapierSets, body_handle, collider_handle, isometry,
    level::{mover, place_of},
    pack, parts,
    polyhedron::scale_mass,
    terrain::Terrain,
};
use crate::{
    landscape::{Ground, GroundRegion, Pose},
    physics::{
        BALL_SPIN_DAMPING, BodyId, BodyState, Environment, FullTierBackend, Gap, HEAVIEST, Mover, NewBody, Probe,
        Solid, Touch, Velocity, Visitor,
    },
};

/// Metres a second below which it matters what a body lies on.
const SLOW: f32 = 0.5;
/// Metres that a body may have gone when it is seen to have set off. Any further, it was moved by hand.
const FARTHEST_START: f32 = 1.0;

/// [`RapierBodies`] together with their world, for the length of one call.
pub struct RapierBackend<'a> {
    pub(super) bodies: &'a mut RapierBodies,
    pub(super) sets: RapierSets<'a>,
}

fn handle(body: BodyId) -> RigidBodyHandle {
    body_handle(body.0)
}

impl RapierBackend<'_> {
    /// Whether a collider presses on the ground or on one of yours that is fixed, or down on a resting
    /// rock. rapier keeps old contacts, and can wedge a body across a gap that ours would let it fall.
    fn has_footing(&self, collider: ColliderHandle) -> bool {
        self.sets.narrow_phase.contact_pairs_with(collider).any(|pair| {
            // The impulse is the one on the second collider.
            let (other, sign) = if pair.collider1 == collider { (pair.collider2, -1.0) } else { (pair.collider1, 1.0) };
            let is_rock = || self.bodies.rocks.contains_key(&other);
            let parent = || self.sets.bodies.get(self.sets.colliders.get(other)?.parent()?);
            pair.total_impulse_magnitude() > 0.0
                && parent().is_none_or(RigidBody::is_fixed)
                && (pair.total_impulse().y * sign > 0.0 || !is_rock())
        })
    }

    fn visit(&self, handle: RigidBodyHandle, visitors: &mut Vec<Visitor>) {
        let Some(body) = self.sets.bodies.get(handle) else { return };
        for &part in body.colliders() {
            let Some(collider) =
                self.sets.colliders.get(part).filter(|collider| self.bodies.is_obstacle(part, collider))
            else {
                continue;
            };
            let Some(mover) = mover(body, self.bodies.environment.timestep).filter(|mover| !mover.is_parked) else {
                return;
            };
            let bounds = collider.shape().compute_bounding_sphere(&place_of(collider, self.sets.bodies));
            let berth = self.bodies.level.carriers.get(&handle.into_raw_parts());
            let strayed = berth.copied().flatten().map_or(0.0, |berth| {
                let arm = bounds.center.distance(body.translation()) + bounds.radius;
                berth.translation.distance(body.translation()) + berth.rotation.angle_between(*body.rotation()) * arm
            });
            visitors.push(Visitor {
                id: pack(part.into_raw_parts()),
                centre: bounds.center,
                radius: bounds.radius,
                velocity: Velocity { linear: mover.velocity_at(bounds.center), ..mover.velocity },
                promotes: self.bodies.strikers.contains(&handle.into_raw_parts()),
                mass: Some(mover.mass.min(HEAVIEST)),
                carries: berth.is_some(),
                strayed: strayed.min(FARTHEST_START),
            });
        }
    }
}

impl FullTierBackend for RapierBackend<'_> {
    fn insert(&mut self, new: &NewBody) -> Option<BodyId> {
        let RapierBodies { environment, templates, groups, .. } = &*self.bodies;
        let shape = self.bodies.shape(new.shape, new.radius)?;
        let (polyhedron, unit) = &templates[new.shape.index()];
        let mass = new.mass.min(HEAVIEST / new.radius.max(1.0).powi(2));
        let material = environment.material_of(new.shape);
        let collider = ColliderBuilder::new(shape)
            .mass_properties(scale_mass(unit, mass, new.radius))
            .friction(material.friction)
            .restitution(material.restitution)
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

        let body = self.sets.bodies.insert(builder);
        let collider = self.sets.colliders.insert_with_parent(collider, body, self.sets.bodies);
        let held = Held { entity: new.entity, shape: new.shape, radius: new.radius, mass, is_pressed: false };
        self.bodies.rocks.insert(collider, held);
        Some(BodyId(pack(body.into_raw_parts())))
    }

    fn remove(&mut self, body: BodyId) {
        match self.sets.bodies.get(handle(body)).and_then(|body| body.colliders().first()) {
            Some(collider) => {
                self.bodies.rocks.remove(collider);
            }
            None => self.bodies.rocks.retain(|&collider, _| self.sets.colliders.contains(collider)),
        }
        let RapierSets { bodies, colliders, islands, impulse_joints, multibody_joints, soft_bodies, .. } =
            &mut self.sets;
        bodies.remove(handle(body), islands, colliders, impulse_joints, multibody_joints, soft_bodies, true);
    }

    fn drive(&mut self, id: BodyId, velocity: Velocity, weight: f32) {
        let Some(body) = self.sets.bodies.get_mut(handle(id)) else { return };
        if body.is_fixed() || body.is_sleeping() {
            body.set_body_type(RigidBodyType::Dynamic, true);
            body.wake_up(true);
        }
        body.set_linvel(velocity.linear, false);
        body.set_angvel(velocity.angular, false);
        body.set_gravity_scale(weight, false);
    }

    fn press(&mut self, id: BodyId, velocity: Velocity, weight: f32, change: Velocity) {
        self.drive(id, velocity, weight);
        let Some(body) = self.sets.bodies.get_mut(handle(id)) else { return };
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
        if let Some(body) = self.sets.bodies.get_mut(handle(body)) {
            body.set_body_type(RigidBodyType::Fixed, false);
        }
    }

    fn place(&mut self, body: BodyId, pose: Pose) {
        if let Some(body) = self.sets.bodies.get_mut(handle(body)) {
            body.set_position(isometry(pose), true);
        }
    }

    fn state(&mut self, id: BodyId) -> Option<BodyState> {
        let body = self.sets.bodies.get(handle(id)).filter(|body| body.is_enabled())?;
        let pose = Pose { position: body.translation(), rotation: *body.rotation() };
        let velocity = Velocity { linear: body.linvel(), angular: body.angvel() };
        let collider = *body.colliders().first()?;
        if std::mem::take(&mut self.bodies.rocks.get_mut(&collider)?.is_pressed) {
            let body = self.sets.bodies.get_mut(handle(id))?;
            body.reset_forces(false);
            body.reset_torques(false);
        }
        let has_footing = velocity.linear.length() < SLOW && self.has_footing(collider);
        Some(BodyState { has_footing, ..BodyState::new(pose, velocity, false) })
    }

    fn reshape_ground(&mut self, ground: &Ground, region: &GroundRegion) {
        if let Some(terrain) = &mut self.bodies.terrain {
            terrain.reshape(self.sets.colliders, ground, region);
        }
    }

    fn set_materials(&mut self, environment: &Environment) {
        let RapierBodies { environment: ours, rocks, terrain, .. } = &mut *self.bodies;
        (ours.material, ours.ground_material) = (environment.material, environment.ground_material);
        let rocks = rocks.iter().map(|(&handle, held)| (handle, environment.material_of(held.shape)));
        let ground = terrain.iter().flat_map(Terrain::colliders).map(|handle| (handle, environment.ground_material));
        for (handle, material) in rocks.chain(ground) {
            if let Some(collider) = self.sets.colliders.get_mut(handle) {
                collider.set_friction(material.friction);
                collider.set_restitution(material.restitution);
            }
        }
    }

    fn visitors(&self, visitors: &mut Vec<Visitor>) {
        // rapier lists a body as active only a step after it was woken.
        let (strikers, carriers) = (&self.bodies.strikers, &self.bodies.level.carriers);
        for &(index, generation) in strikers.iter().chain(carriers.keys().filter(|body| !strikers.contains(body))) {
            self.visit(RigidBodyHandle::from_raw_parts(index, generation), visitors);
        }
        for handle in self.sets.islands.active_bodies() {
            if !strikers.contains(&handle.into_raw_parts()) && !carriers.contains_key(&handle.into_raw_parts()) {
                self.visit(handle, visitors);
            }
        }
    }

    fn gap(&self, visitor: &Visitor, rock: &Solid, within: f32) -> Option<Gap> {
        let collider = self.sets.colliders.get(collider_handle(visitor.id))?;
        let template = self.bodies.templates[rock.shape.index()].0.as_ref();
        parts::gap(
            collider.shape(),
            &place_of(collider, self.sets.bodies),
            parts::Rock { solid: *rock, template },
            within,
        )
    }

    fn near_level(&self, centre: Vec3, radius: f32) -> bool {
        if radius == f32::MAX {
            return self.bodies.callers(self.sets.colliders) > 0;
        }
        let mut is_near = false;
        self.obstacles_in(Aabb::from_half_extents(centre, Vec3::splat(radius)), |_, collider| {
            is_near = is_near || collider.shape().distance_to_point(collider.position(), centre, true) <= radius;
        });
        is_near
    }

    fn touch(&mut self, rocks: &[Probe], touches: &mut Vec<Touch>) -> bool {
        let mut level = std::mem::take(&mut self.bodies.level);
        level.touch(self, rocks, touches);
        self.bodies.level = level;
        true
    }

    fn mover(&self, id: u64) -> Option<Mover> {
        mover(self.sets.bodies.get(body_handle(id))?, self.bodies.environment.timestep)
    }

    fn resist(&mut self, mover: u64, change: Velocity, wakes: bool) {
        let body = self.sets.bodies.get_mut(body_handle(mover));
        if let Some(body) = body.filter(|body| body.is_dynamic() && (wakes || !body.is_sleeping())) {
            // As an impulse, which respects locked axes.
            body.apply_impulse(change.linear * body.mass(), wakes);
            body.set_angvel(body.angvel() + change.angular, wakes);
        }
    }
}
