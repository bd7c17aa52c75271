use rockfield::{glam::Vec3, hecs::World, *};

#[test]
fn a_rock_keeps_its_body_until_it_is_past_the_hysteresis() -> Result<(), Error> {
    let (mut world, mut stub) = (World::new(), StubBackend::default());
    let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
    let rock = rocks.spawn(&mut world, rocks.seated(0.0, 0.0, 0.4)?)?;
    let player = world.spawn((Observer::at(Vec3::ZERO),));

    for (x, expected) in [(13.0, Tier::Simplified), (11.0, Tier::Full), (14.5, Tier::Full), (15.5, Tier::Simplified)] {
        world.get::<&mut Observer>(player).unwrap().position.x = x;
        rocks.wake_nearby(&mut world, &stub)?;
        rocks.update_tiers(&mut world, &mut stub);
        assert_eq!(Tier::of(&world, rock), Some(expected), "at {x} m");
    }
    assert_eq!(stub.calls, [StubCall::Insert(rock), StubCall::Remove(rock)]);
    Ok(())
}
