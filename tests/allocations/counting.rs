//! Counts what steady ticks allocate outside the physics engine. The scale benchmark prints it too.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use rockfield::{
    Blast, BodyId, BodyState, Environment, Error, FullTierBackend, Gap, Ground, GroundRegion, Interference,
    LevelBackend, Mobility, NewBody, Observer, Pose, Probe, RapierBodies, Reaction, Scatter, Settings, Shapes,
    Simulation, Solid, Survey, Touch, Velocity, Visitor,
    glam::Vec3,
    hecs::{Entity, World},
    rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder},
};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn uncounted<T>(call: impl FnOnce() -> T) -> T {
    let before = ALLOCATIONS.load(Relaxed);
    let result = call();
    ALLOCATIONS.store(before, Relaxed);
    result
}

/// Leaves out the calls that change a body or a collider, for which rapier allocates.
struct OutsideRapier<B>(B);

impl<B: FullTierBackend> FullTierBackend for OutsideRapier<B> {
    fn check(&self, environment: &Environment) -> Result<(), Error> {
        self.0.check(environment)
    }
    fn insert(&mut self, body: &NewBody) -> Option<BodyId> {
        uncounted(|| self.0.insert(body))
    }
    fn remove(&mut self, body: BodyId) {
        uncounted(|| self.0.remove(body));
    }
    fn drive(&mut self, body: BodyId, velocity: Velocity, weight: f32) {
        uncounted(|| self.0.drive(body, velocity, weight));
    }
    fn yield_contacts(&mut self, body: BodyId, yields: bool) -> bool {
        uncounted(|| self.0.yield_contacts(body, yields))
    }
    fn press(&mut self, body: BodyId, change: Velocity) {
        uncounted(|| self.0.press(body, change));
    }
    fn fix(&mut self, body: BodyId) {
        uncounted(|| self.0.fix(body));
    }
    fn place(&mut self, body: BodyId, pose: Pose) {
        uncounted(|| self.0.place(body, pose));
    }
    fn state(&mut self, body: BodyId) -> Option<BodyState> {
        self.0.state(body)
    }
    fn interference(&mut self, found: &mut Vec<(Entity, Interference)>) {
        self.0.interference(found);
    }
    fn reshape_ground(&mut self, ground: &Ground, region: &GroundRegion) {
        self.0.reshape_ground(ground, region);
    }
    fn stream_ground(&mut self, ground: &Ground, regions: &[GroundRegion]) {
        self.0.stream_ground(ground, regions);
    }
    fn shift_origin(&mut self, offset: Vec3) {
        self.0.shift_origin(offset);
    }
    fn set_materials(&mut self, environment: &Environment) {
        self.0.set_materials(environment);
    }
}

impl<B: LevelBackend> LevelBackend for OutsideRapier<B> {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
    fn survey(&mut self, survey: &mut Survey) {
        self.0.survey(survey);
    }
    fn watches(&self, rock: &NewBody) -> bool {
        self.0.watches(rock)
    }
    fn show(&mut self, rock: &NewBody) {
        uncounted(|| self.0.show(rock));
    }
    fn hide(&mut self, rock: Entity) {
        uncounted(|| self.0.hide(rock));
    }
    fn obstacles(&self) -> impl Fn(Vec3, f32) -> bool + Sync {
        self.0.obstacles()
    }
    fn bodies(&self, boxes: &mut Vec<[Vec3; 2]>) {
        self.0.bodies(boxes);
    }
    fn visitors(&self, visitors: &mut Vec<Visitor>) {
        self.0.visitors(visitors);
    }
    fn visitor(&mut self, id: u64) -> Option<(Visitor, Mobility)> {
        self.0.visitor(id)
    }
    fn gap(&self, visitor: &Visitor, rock: &Solid, within: f32) -> Option<Gap> {
        self.0.gap(visitor, rock, within)
    }
    fn touch(&mut self, rocks: &[Probe], touches: &mut Vec<Touch>) {
        self.0.touch(rocks, touches);
    }
    fn resist(&mut self, visitor: u64, reaction: Reaction) {
        uncounted(|| self.0.resist(visitor, reaction));
    }
    fn begin_step(&mut self) {
        self.0.begin_step();
    }
    fn end_step(&mut self) {
        uncounted(|| self.0.end_step());
    }
}

/// The allocations of 900 ticks in which a ball ploughs through fresh rocks.
pub fn while_ploughing() -> Result<usize, Error> {
    let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
    let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(300.0)?), Shapes::generate(1))?;
    rocks.scatter(&mut world, &Scatter::new(25_000))?;

    let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
    let start = Vec3::new(-110.0, 1.5, 0.0);
    let body = RigidBodyBuilder::dynamic().translation(start).lock_rotations();
    let (ball, _) = physics.insert(body, ColliderBuilder::ball(1.5).mass(40_000.0).friction(0.0));
    let player = world.spawn((Observer::at(start),));
    rocks.blast(&mut world, Blast::new(start, 10.0, 8.0))?;

    let (mut moved, mut changes) = (0, 0);
    for tick in 0..1500 {
        // By now the lists have grown to their working sizes.
        if tick == 600 {
            (moved, changes) = (0, 0);
            ALLOCATIONS.store(0, Relaxed);
        }
        let velocity = Vec3::new(8.0, physics.bodies[ball].linvel().y.min(0.0), 0.0);
        uncounted(|| physics.bodies[ball].set_linvel(velocity, true));
        world.query_one_mut::<&mut Observer>(player).unwrap().position = physics.bodies[ball].translation();
        rocks.before_physics(&mut world, &mut OutsideRapier(bodies.within(&mut physics)))?;
        uncounted(|| physics.step());
        let report = rocks.after_physics(&mut world, &mut OutsideRapier(bodies.within(&mut physics)));
        (moved, changes) = (moved + report.moved.len(), changes + report.tier_changes.len());
    }
    assert!(moved > 5000 && changes > 3000, "{moved} steps and {changes} tier changes are no workload");
    Ok(ALLOCATIONS.load(Relaxed))
}
