//! The plugin's own time in a frame, with 1,000,000 rocks and with 100,000 at the same density.

use std::time::{Duration, Instant};

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_rapier3d::prelude::*;
use bevy_rockfield::prelude::*;

/// The worlds take turns of this many frames, so that a busy spell of the machine slows both alike.
const TURN: usize = 60;
const TURNS: usize = 30;
/// Metres, and metres a second: the circle that the camera flies, with the view inside the smaller world.
const CIRCLE: f32 = 100.0;
const SPEED: f32 = 15.0;

#[derive(Resource)]
struct Stopwatch {
    started: Instant,
    total: Duration,
}

fn start(mut watch: ResMut<Stopwatch>) {
    watch.started = Instant::now();
}

fn stop(mut watch: ResMut<Stopwatch>) {
    let elapsed = watch.started.elapsed();
    watch.total += elapsed;
}

/// Flies on, and throws some rocks once a second.
fn fly(mut camera: Single<&mut Transform, With<Camera>>, mut frame: Local<u32>, mut rocks: Rocks) -> Result {
    *frame += 1;
    let place = Vec2::from_angle(*frame as f32 / 60.0 * SPEED / CIRCLE) * CIRCLE;
    camera.translation = rocks.ground_point(place.x, place.y) + Vec3::Y * 2.0;
    if frame.is_multiple_of(60) {
        rocks.blast(Blast::new(camera.translation, 10.0, 8.0))?;
    }
    Ok(())
}

fn world_of(rocks: usize) -> Result<App> {
    let ground = Ground::flat((600.0 * (rocks as f32 / 1e5).sqrt()).round())?;
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default()))
        .add_plugins((RapierPhysicsPlugin::<()>::default().in_fixed_schedule(), RockfieldPlugin::default()))
        .init_asset::<Mesh>()
        .init_asset::<StandardMaterial>()
        .insert_resource(TimestepMode::Fixed { dt: 1.0 / 60.0, substeps: 1 })
        .insert_resource(Time::<Fixed>::from_hz(60.0))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .insert_resource(RockField::new(ground).with(Scatter::new(rocks)))
        .insert_resource(Stopwatch { started: Instant::now(), total: Duration::ZERO })
        .add_systems(Update, fly);
    let halves = (
        start.after(PhysicsSet::SyncBackend).before(RockfieldSet::BeforePhysics),
        stop.after(RockfieldSet::BeforePhysics).before(PhysicsSet::StepSimulation),
        start.after(PhysicsSet::StepSimulation).before(RockfieldSet::AfterPhysics),
        stop.after(RockfieldSet::AfterPhysics).before(PhysicsSet::Writeback),
    );
    let drawing =
        (start.before(RockfieldSet::Draw), stop.after(RockfieldSet::Draw).before(TransformSystems::Propagate));
    app.add_systems(FixedUpdate, halves).add_systems(PostUpdate, drawing);
    app.world_mut().spawn((Camera3d::default(), RockObserver::default()));
    app.finish();
    (0..TURN).for_each(|_| app.update());
    app.world_mut().resource_mut::<Stopwatch>().total = Duration::ZERO;
    Ok(app)
}

fn main() -> Result {
    let mut apps = [world_of(100_000)?, world_of(1_000_000)?];
    for _ in 0..TURNS {
        for app in &mut apps {
            (0..TURN).for_each(|_| app.update());
        }
    }
    let [small, large] = apps.map(|mut app| {
        let drawn = app.world_mut().query_filtered::<(), (With<RockId>, With<Mesh3d>)>().iter(app.world()).count();
        let mean = app.world().resource::<Stopwatch>().total.as_secs_f64() * 1e3 / (TURN * TURNS) as f64;
        println!("{mean:.2} ms a frame, with {drawn} rocks drawn");
        mean
    });
    println!("1,000,000 rocks over 100,000: {:.2}", large / small);
    Ok(())
}
