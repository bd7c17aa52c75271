//! `RockState`s that a release stored.

use rockfield::{
    Appearance, Ground, Pose, RockState, Settings, ShapeId, Shapes, Simulation, Velocity,
    glam::{Quat, Vec3},
    hecs::World,
};

/// What the files of version 0.1.0 hold: a moving rock, a resting one, and one that is not yet spawned.
fn rocks_of_0_1() -> Vec<RockState> {
    let mut look = Appearance::new([10, 20, 30]);
    (look.wetness, look.roughness) = (40, 50);
    let mut moving = RockState::new(Vec3::ZERO, 0.75);
    moving.id = Some(70_000);
    moving.shape = Some(ShapeId { shape: 5, variant: 3 });
    moving.mass = Some(1234.5);
    moving.appearance = Some(look);
    moving.pose = Pose { position: Vec3::new(1.5, 20.25, -3.0), rotation: Quat::from_xyzw(0.1, -0.5, 0.7, 0.5) };
    moving.velocity = Some(Velocity { linear: Vec3::new(4.0, 5.0, -6.0), angular: Vec3::new(-0.5, 0.25, 9.0) });
    let mut resting = moving;
    (resting.id, resting.pose.position, resting.velocity) = (Some(3), Vec3::new(9.0, 0.5, 9.0), None);
    vec![moving, resting, RockState::new(Vec3::Y * 8.0, 0.4)]
}

#[test]
fn rocks_of_0_1_open_from_bincode_and_json_and_spawn_whole() {
    let binary: Vec<RockState> = bincode::deserialize(include_bytes!("fixtures/rocks-0.1.bincode")).unwrap();
    let text: Vec<RockState> = serde_json::from_str(include_str!("fixtures/rocks-0.1.json")).unwrap();
    assert_eq!([&binary, &text], [&rocks_of_0_1(); 2]);

    let mut world = World::new();
    let mut simulation = Simulation::new(Settings::default(), Ground::flat(50.0).ok(), Shapes::generate(1)).unwrap();
    let entities = simulation.spawn_all(&mut world, &binary).unwrap();
    assert_eq!([0, 1].map(|index| RockState::of(&world, entities[index]).unwrap()), binary[..2]);
}
