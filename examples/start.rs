use rockfield::{
    Blast, Ground, Observer, RapierBodies, Scatter, Settings, Shapes, Simulation, hecs::World,
    rapier3d::prelude::PhysicsWorld,
};

fn main() -> Result<(), rockfield::Error> {
    // Your game's two worlds.
    let (mut world, mut physics) = (World::new(), PhysicsWorld::default());

    let ground = Ground::hills(2000.0, 24.0, 1)?;
    let mut rocks = Simulation::new(Settings::default(), Some(ground), Shapes::generate(1))?;
    rocks.scatter(&mut world, &Scatter::new(1_000_000))?;
    let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;

    let here = rocks.ground_point(0.0, 0.0);
    world.spawn((Observer::at(here),));
    rocks.blast(&mut world, Blast::new(here, 20.0, 12.0))?;

    for _ in 0..120 {
        let report = rocks.tick(&mut world, &mut bodies, &mut physics)?;
        println!("{} rocks moved, {} have a body", report.moved.len(), report.counts.full);
    }
    assert_eq!(rocks.report().counts.total(), 1_000_000);
    Ok(())
}
