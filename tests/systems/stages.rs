//! Each stage called alone.

use rockfield::{BodyState, Pose, Settings, StubCall, Velocity, Visitor, glam::Vec3};

use crate::Field;

#[test]
fn read_back_copies_a_body_and_settle_fixes_it_once_it_sleeps() {
    let mut field = Field::flat(Settings::default());
    let rock = field.throw(Vec3::Y, Vec3::ZERO);
    field.stand(0.0, 0.0);
    field.tick();
    let Field { world, simulation, engine, .. } = &mut field;
    let pose = Pose::at(Vec3::new(3.0, 0.4, 1.0));
    engine.script(rock, Some(BodyState::new(pose, Velocity::default(), true)));
    simulation.read_back(world, engine);
    simulation.update_grid(world);
    simulation.settle(world, engine);
    assert_eq!(engine.calls.last(), Some(&StubCall::Fix(rock)));
    assert_eq!((field.state(rock).pose, field.state(rock).velocity), (pose, None));
}

#[test]
fn simplified_step_moves_a_rock_and_update_grid_refiles_it() {
    let mut field = Field::flat(Settings::default());
    let rock = field.throw(Vec3::Y * 20.0, Vec3::X * 60.0);
    let Field { world, simulation, .. } = &mut field;
    (0..30).for_each(|_| simulation.simplified_step(world));
    let there = Vec3::new(30.0, 19.0, 0.0);
    assert_eq!(simulation.rocks_within(world, there, 1.0), []);
    simulation.update_grid(world);
    assert_eq!(simulation.rocks_within(world, there, 1.0), [rock]);
}

#[test]
fn a_body_under_the_ground_is_put_back_on_it() {
    let mut field = Field::flat(Settings::default());
    let rock = field.throw(Vec3::Y, Vec3::ZERO);
    field.stand(0.0, 0.0);
    field.tick();
    field.engine.script(rock, Some(BodyState::new(Pose::at(Vec3::NEG_Y), Velocity::linear(Vec3::NEG_Y), false)));
    field.simulation.read_back(&mut field.world, &mut field.engine);
    assert_eq!(field.engine.calls.last(), Some(&StubCall::Place(rock)));
    assert!(field.clearance(rock).abs() < 0.01);
}

#[test]
fn only_a_marked_visitor_promotes_what_it_is_about_to_hit() {
    for promotes in [false, true] {
        let mut field = Field::flat(Settings::default());
        let (ahead, aside) = (field.seat(1.5, 0.0, 0.4), field.seat(0.0, 5.0, 0.4));
        field.engine.visitors.push(Visitor::new(0, Vec3::Y * 0.3, 0.5, Velocity::linear(Vec3::X * 50.0), promotes));
        field.simulation.before_physics(&mut field.world, &mut field.engine).unwrap();
        let expected: &[_] = if promotes { &[StubCall::Insert(ahead), StubCall::Drive(ahead)] } else { &[] };
        assert_eq!((&field.engine.calls[..], field.state(aside).velocity), (expected, None));
    }
}
