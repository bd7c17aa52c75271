//! The bodies of Full rocks.

use glam::{Vec2, Vec3};
use hecs::Entity;
use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, Collider, ColliderHandle, InteractionGroups, RigidBody, RigidBodyActivation,
    RigidBodyBuilder, RigidBodyHandle,
};

use super::{
    RapierBackend, RapierBodies,
    bodies::{RockBody, check_pace},
    handles::{body_handle, isometry, pack},
    lift,
    polyhedron::scale_mass,
    terrain::Terrain,
};
use crate::{
    error::Error,
    landscape::{Ground, GroundRegion, Pose},
    physics::{
        BodyId, BodyState, Environment, FullTierBackend, HEAVIEST, Impulse, Interference, LevelBackend, NewBody,
        Velocity,
    },
};

/// Metres a second below which it matters what a body lies on.
const SLOW: f32 = 0.5;

fn state_of(body: &RigidBody) -> (Pose, Velocity) {
    let pose = Pose { position: body.translation(), rotation: *body.rotation() };
    (pose, Velocity { linear: body.linvel(), angular: body.angvel() })
}

/// A step may round the pose of a body that is awake and still.
fn is_same_pose(first: Pose, second: Pose) -> bool {
    const ROUNDING: f32 = 8.0 * f32::EPSILON;
    first.position.abs_diff_eq(second.position, ROUNDING * first.position.abs().max_element().max(1.0))
        && first.rotation.abs_diff_eq(second.rotation, ROUNDING)
}

impl RapierBackend<'_> {
    /// Whether a collider presses on the ground or on one of yours that is fixed, or down on a resting
    /// rock. rapier keeps old contacts, and can wedge a body across a gap that ours would let it fall.
    fn has_footing(&self, collider: ColliderHandle) -> bool {
        self.sets.narrow_phase.contact_pairs_with(collider).any(|pair| {
            // The impulse is the one on the second collider.
            let (other, sign) = if pair.collider1 == collider { (pair.collider2, -1.0) } else { (pair.collider1, 1.0) };
            // The pair with a rock that moves with no body is not solved, and keeps its last impulse.
            let is_solved = self.sets.colliders.get(other).is_some_and(|other| self.ours.colliders.bump_into(other));
            (is_solved || !self.ours.colliders.has(other))
                && pair.total_impulse_magnitude() > 0.0
                && self.sets.parent_of(other).is_none_or(|(_, body)| body.is_fixed())
                && (pair.total_impulse().y * sign > 0.0 || !self.ours.colliders.has(other))
        })
    }

    /// Whether it has a joint, or is beside a collider of the caller's that has hooks, is soft or reports forces.
    fn needs_rapiers_contacts(&self, body: RigidBodyHandle, collider: ColliderHandle) -> bool {
        let needs = |other: &Collider| {
            !other.active_hooks().is_empty()
                || other.active_events().contains(ActiveEvents::CONTACT_FORCE_EVENTS)
                || other.deformable_mesh_ref().is_some()
        };
        let partners = || self.sets.partners(collider).filter_map(|other| self.sets.colliders.get(other));
        self.sets.impulse_joints.attached_joints(body).next().is_some() || (!self.is_empty() && partners().any(needs))
    }

    fn attach(&mut self, collider: ColliderHandle, body: Option<RigidBodyHandle>) {
        self.ours.sleepers.spare_partners(&self.sets, collider);
        self.sets.colliders.set_parent(collider, body, self.sets.bodies);
    }
}

impl FullTierBackend for RapierBackend<'_> {
    fn check(&self, environment: &Environment) -> Result<(), Error> {
        self.pace.map_or(Ok(()), |(gravity, timestep)| check_pace(gravity, timestep, environment))
    }

    fn insert(&mut self, new: &NewBody) -> Option<BodyId> {
        let collider = self.update_collider(new, true);
        // Its last body may have yielded its contacts.
        let types = self.sets.colliders[collider].active_collision_types();
        self.sets.colliders[collider].set_active_collision_types(types | ActiveCollisionTypes::DYNAMIC_DYNAMIC);
        let unit = &self.ours.colliders.template(new.shape).unit;
        let (mass, velocity) = (new.mass.min(HEAVIEST / new.radius.max(1.0).powi(2)), new.velocity.unwrap_or_default());
        let mut body = RigidBodyBuilder::dynamic()
            .pose(isometry(new.pose))
            .additional_mass_properties(scale_mass(unit, mass, new.radius))
            // The Simplified tier has no gyroscopic term, and a tumble must not change at the border.
            .gyroscopic_forces_enabled(false)
            .angular_damping(self.ours.environment.spin_damping(new.shape))
            .gravity_scale(0.0)
            .sleeping(new.velocity.is_none())
            .build();
        // rapier would do this in its next step, and until then ignore impulses.
        body.recompute_mass_properties_from_colliders(self.sets.colliders);
        let handle = self.sets.bodies.insert(body);

        let NewBody { entity, shape, radius, pose, .. } = *new;
        let rock = RockBody {
            entity,
            shape,
            radius,
            mass,
            collider,
            rests: true,
            yields: false,
            is_shown: false,
            pose,
            velocity,
        };
        self.ours.bodies.insert(handle, rock);
        self.ours.colliders.note_body(entity, Some(handle));
        let id = BodyId(pack(handle.into_raw_parts()));
        if new.velocity.is_some() {
            self.drive(id, velocity, 1.0);
        }
        Some(id)
    }

    fn remove(&mut self, body: BodyId) {
        let Some(rock) = self.ours.bodies.remove(&body_handle(body.0)) else { return };
        self.ours.colliders.note_body(rock.entity, None);
        if !rock.is_shown {
            self.ours.colliders.remove(&mut self.sets, rock.entity);
        }
        self.sets.remove_body(body_handle(body.0));
    }

    fn drive(&mut self, id: BodyId, velocity: Velocity, weight: f32) {
        let handle = body_handle(id.0);
        let Some((rock, body)) = self.ours.bodies.get_mut(&handle).zip(self.sets.bodies.get_mut(handle)) else {
            return;
        };
        body.set_linvel(velocity.linear, false);
        body.set_angvel(velocity.angular, false);
        body.set_gravity_scale(weight, false);
        rock.velocity = velocity;
        if std::mem::take(&mut rock.rests) {
            body.wake_up(true);
            // The simulation decides when a rock rests. rapier would stop one that is falling slowly.
            *body.activation_mut() = RigidBodyActivation::cannot_sleep();
            let collider = rock.collider;
            self.attach(collider, Some(handle));
        }
    }

    fn yield_contacts(&mut self, id: BodyId, yields: bool) -> bool {
        let Some(rock) = self.ours.bodies.get(&body_handle(id.0)) else { return false };
        let (handle, yielded) = (rock.collider, rock.yields);
        let yields = yields && !rock.rests && !self.needs_rapiers_contacts(body_handle(id.0), handle);
        if yields != yielded
            && let Some(collider) = self.sets.colliders.get_mut(handle)
        {
            collider.set_solver_groups(if yields { InteractionGroups::none() } else { InteractionGroups::all() });
            // Two that both yield then make no pair, which is most of rapier's work in a pile.
            let mut types = collider.active_collision_types();
            types.set(ActiveCollisionTypes::DYNAMIC_DYNAMIC, !yields);
            collider.set_active_collision_types(types);
        }
        self.ours.bodies.entry(body_handle(id.0)).and_modify(|rock| rock.yields = yields);
        yields
    }

    fn press(&mut self, id: BodyId, change: Velocity) {
        let Some(rock) = self.ours.bodies.get(&body_handle(id.0)) else { return };
        let (environment, rotation) = (&self.ours.environment, rock.pose.rotation);
        let inertia = environment.shapes.hull(rock.shape).inertia() * rock.radius * rock.radius;
        let angular = rotation * (inertia * (rotation.conjugate() * change.angular));
        let impulse = Impulse { linear: change.linear, angular }.times(rock.mass);
        self.ours.pushes.spread(self.sets.bodies, body_handle(id.0), impulse, environment.timestep);
    }

    fn fix(&mut self, id: BodyId) {
        self.yield_contacts(id, false);
        let handle = body_handle(id.0);
        let Some((rock, body)) = self.ours.bodies.get_mut(&handle).zip(self.sets.bodies.get_mut(handle)) else {
            return;
        };
        (rock.rests, rock.velocity) = (true, Velocity::default());
        body.set_gravity_scale(0.0, false);
        *body.activation_mut() = RigidBodyActivation::active();
        body.sleep();
        let (collider, pose) = (rock.collider, rock.pose);
        self.attach(collider, None);
        if let Some(collider) = self.sets.colliders.get_mut(collider) {
            collider.set_position(isometry(pose));
        }
        self.ours.level.adapt(&mut self.sets, collider);
    }

    fn place(&mut self, id: BodyId, pose: Pose) {
        let handle = body_handle(id.0);
        if let Some((rock, body)) = self.ours.bodies.get_mut(&handle).zip(self.sets.bodies.get_mut(handle)) {
            body.set_position(isometry(pose), true);
            rock.pose = pose;
        }
    }

    fn state(&mut self, id: BodyId) -> Option<BodyState> {
        let body = self.sets.bodies.get(body_handle(id.0)).filter(|body| body.is_enabled())?;
        let rock = self.ours.bodies.get_mut(&body_handle(id.0))?;
        (rock.pose, rock.velocity) = state_of(body);
        let (state, collider, yields) = (BodyState::new(rock.pose, rock.velocity, false), rock.collider, rock.yields);
        let has_footing = !yields && state.velocity.linear.length() < SLOW && self.has_footing(collider);
        Some(BodyState { has_footing, ..state })
    }

    fn interference(&mut self, found: &mut Vec<(Entity, Interference)>) {
        for (&handle, rock) in &mut self.ours.bodies {
            let is_whole = |body: &&RigidBody| body.is_enabled() && self.sets.colliders.contains(rock.collider);
            let Some(body) = self.sets.bodies.get(handle).filter(is_whole) else {
                found.push((rock.entity, Interference::Lost));
                continue;
            };
            let (pose, velocity) = state_of(body);
            let is_forced = || body.user_force() != Vec3::ZERO || body.user_torque() != Vec3::ZERO;
            if !is_same_pose(pose, rock.pose) {
                found.push((rock.entity, Interference::Moved(pose, velocity)));
            } else if velocity != rock.velocity || (rock.rests && !body.is_sleeping() && is_forced()) {
                found.push((rock.entity, Interference::Pushed(velocity.minus(rock.velocity))));
            }
            (rock.pose, rock.velocity) = (pose, velocity);
        }
    }

    fn reshape_ground(&mut self, ground: &Ground, region: &GroundRegion) {
        let Some(terrain) = &self.ours.terrain else { return };
        let bounds = ground.bounds_of(&region.widened(ground.points()));
        lift::lift_bodies(&mut self.sets, self.ours, terrain, ground, bounds);
        if let Some(terrain) = &mut self.ours.terrain {
            self.ours.sleepers.spare_far_from(&self.sets, terrain.touched_by(ground, region), bounds);
            terrain.reshape(&mut self.sets, ground, region);
        }
    }

    fn stream_ground(&mut self, ground: &Ground, regions: &[GroundRegion]) {
        let Some(terrain) = &mut self.ours.terrain else { return };
        let tiles = Terrain::tiles_with_cells(regions);
        self.ours.sleepers.spare_far_from(&self.sets, terrain.colliders_of(&tiles), [Vec2::MAX, Vec2::MIN]);
        tiles.into_iter().for_each(|tile| terrain.rebuild(&mut self.sets, ground, tile));
    }

    fn shift_origin(&mut self, offset: Vec3) {
        self.shift_world(offset);
    }

    fn set_materials(&mut self, environment: &Environment) {
        let RapierBodies { environment: ours, colliders, terrain, .. } = &mut *self.ours;
        ours.shapes = environment.shapes.clone();
        colliders.set_shapes(&environment.shapes);
        if (ours.material, ours.ground_material) == (environment.material, environment.ground_material) {
            return;
        }
        (ours.material, ours.ground_material) = (environment.material, environment.ground_material);
        colliders.set_materials(self.sets.colliders, environment);
        for handle in terrain.iter().flat_map(Terrain::colliders) {
            if let Some(collider) = self.sets.colliders.get_mut(handle) {
                collider.set_friction(environment.ground_material.friction);
                collider.set_restitution(environment.ground_material.restitution);
            }
        }
    }
}
