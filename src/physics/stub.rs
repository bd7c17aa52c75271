use std::collections::BTreeMap;

use glam::Vec3;
use hecs::Entity;

use super::{
    BodyId, BodyState, Environment, FullTierBackend, Gap, Interference, LevelBackend, Mobility, NewBody, Probe,
    Reaction, Solid, Survey, Touch, Velocity, Visitor,
};
use crate::{
    error::Error,
    landscape::{Ground, GroundRegion, Pose},
};

/// A call that a [`StubBackend`] received, with the rock that it was about.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StubCall {
    /// A body was made.
    Insert(Entity),
    /// A body was asked for and refused.
    Refuse(Entity),
    /// [`FullTierBackend::remove`].
    Remove(Entity),
    /// [`FullTierBackend::drive`].
    Drive(Entity),
    /// [`FullTierBackend::fix`].
    Fix(Entity),
    /// [`FullTierBackend::place`].
    Place(Entity),
}

/// A test double for the Full tier. It records calls and does as it is told; its bodies never collide.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// let mut stub = StubBackend::default();
/// let rock = rocks.spawn(&mut world, rocks.seated(0.0, 0.0, 0.5)?)?;
/// world.spawn((Observer::at(Vec3::ZERO),));
/// rocks.before_physics(&mut world, &mut stub)?;
/// assert!(stub.calls.contains(&StubCall::Insert(rock)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Default)]
pub struct StubBackend {
    /// Every call so far, in order. Clear it as you like.
    pub calls: Vec<StubCall>,
    /// While true, no body is made.
    pub refuse: bool,
    /// Reported as they are. Each is its bounding sphere, which wakes rocks and does not push them.
    pub visitors: Vec<Visitor>,
    bodies: BTreeMap<BodyId, StubBody>,
    inserted: u64,
}

#[derive(Debug)]
struct StubBody {
    made_from: NewBody,
    /// `None` once lost.
    state: Option<BodyState>,
    weight: f32,
}

impl StubBackend {
    /// How many bodies exist.
    pub fn body_count(&self) -> usize {
        self.bodies.len()
    }

    /// Sets what a rock's body reports next; `None` loses it. Returns whether the rock has a body.
    /// Only moving rocks are read back.
    pub fn script(&mut self, rock: Entity, state: Option<BodyState>) -> bool {
        self.bodies.values_mut().find(|body| body.made_from.entity == rock).map(|body| body.state = state).is_some()
    }

    /// Moves each awake body along its arc, and puts it to sleep where it meets the ground.
    pub fn step(&mut self, environment: &Environment) {
        for StubBody { made_from, state, weight } in self.bodies.values_mut() {
            let Some(state) = state.as_mut().filter(|state| !state.asleep) else { continue };
            state.pose.position += environment.fly(&mut state.pose.rotation, &mut state.velocity, *weight);
            let hull = environment.shapes.hull(made_from.shape);
            let clearance = environment
                .ground
                .as_ref()
                .map_or(f32::MAX, |ground| hull.clearance(state.pose, made_from.radius, ground));
            if clearance < 0.0 {
                state.pose.position.y -= clearance;
                (state.velocity, state.asleep) = (Velocity::default(), environment.can_rest);
            }
        }
    }

    fn change(&mut self, body: BodyId, call: fn(Entity) -> StubCall, change: impl FnOnce(&mut BodyState, &mut f32)) {
        let body = self.bodies.get_mut(&body).expect("the simulation names only bodies that it holds");
        self.calls.push(call(body.made_from.entity));
        if let Some(state) = &mut body.state {
            change(state, &mut body.weight);
        }
    }
}

impl FullTierBackend for StubBackend {
    fn check(&self, _: &Environment) -> Result<(), Error> {
        Ok(())
    }

    fn insert(&mut self, body: &NewBody) -> Option<BodyId> {
        if self.refuse {
            self.calls.push(StubCall::Refuse(body.entity));
            return None;
        }
        self.calls.push(StubCall::Insert(body.entity));
        self.inserted += 1;
        let state = BodyState::new(body.pose, body.velocity.unwrap_or_default(), body.velocity.is_none());
        self.bodies.insert(BodyId(self.inserted), StubBody { made_from: *body, state: Some(state), weight: 1.0 });
        Some(BodyId(self.inserted))
    }

    fn remove(&mut self, body: BodyId) {
        self.change(body, StubCall::Remove, |_, _| ());
        self.bodies.remove(&body);
    }

    fn drive(&mut self, body: BodyId, velocity: Velocity, weight: f32) {
        self.change(body, StubCall::Drive, |state, kept| {
            (state.velocity, state.asleep, *kept) = (velocity, false, weight)
        });
    }

    fn yield_contacts(&mut self, _: BodyId, _: bool) -> bool {
        false
    }

    fn press(&mut self, body: BodyId, change: Velocity) {
        if let Some(StubBody { state: Some(state), .. }) = self.bodies.get_mut(&body) {
            state.velocity = state.velocity.plus(change);
        }
    }

    fn fix(&mut self, body: BodyId) {
        self.change(body, StubCall::Fix, |state, _| state.asleep = true);
    }

    fn place(&mut self, body: BodyId, pose: Pose) {
        self.change(body, StubCall::Place, |state, _| state.pose = pose);
    }

    fn state(&mut self, body: BodyId) -> Option<BodyState> {
        self.bodies.get(&body)?.state
    }

    fn interference(&mut self, found: &mut Vec<(Entity, Interference)>) {
        let lost = self.bodies.values().filter(|body| body.state.is_none());
        found.extend(lost.map(|body| (body.made_from.entity, Interference::Lost)));
    }

    fn reshape_ground(&mut self, _: &Ground, _: &GroundRegion) {}

    fn stream_ground(&mut self, _: &Ground, _: &[GroundRegion]) {}

    fn shift_origin(&mut self, offset: Vec3) {
        self.bodies.values_mut().filter_map(|body| body.state.as_mut()).for_each(|state| state.pose.position += offset);
        self.visitors.iter_mut().for_each(|visitor| visitor.centre += offset);
    }

    fn set_materials(&mut self, _: &Environment) {}
}

impl LevelBackend for StubBackend {
    fn is_empty(&self) -> bool {
        true
    }

    fn survey(&mut self, _: &mut Survey) {}

    fn watches(&self, _: &NewBody) -> bool {
        false
    }

    fn show(&mut self, _: &NewBody) {}

    fn hide(&mut self, _: Entity) {}

    fn obstacles(&self) -> impl Fn(Vec3, f32) -> bool + Sync {
        |_, _| false
    }

    fn visitors(&self, visitors: &mut Vec<Visitor>) {
        visitors.extend(self.visitors.iter().filter(|visitor| !visitor.is_parked));
    }

    fn bodies(&self, boxes: &mut Vec<[Vec3; 2]>) {
        boxes.extend(
            self.visitors.iter().map(|visitor| [visitor.centre - visitor.radius, visitor.centre + visitor.radius]),
        );
    }

    fn visitor(&mut self, _: u64) -> Option<(Visitor, Mobility)> {
        None
    }

    fn gap(&self, visitor: &Visitor, rock: &Solid, within: f32) -> Option<Gap> {
        rock.gap_from_ball(visitor.centre, visitor.radius, within)
    }

    fn touch(&mut self, _: &[Probe], _: &mut Vec<Touch>) {}

    fn resist(&mut self, _: u64, _: Reaction) {}

    fn begin_step(&mut self) {}

    fn end_step(&mut self) {}
}
