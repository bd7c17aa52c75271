use rockfield::{
    Pose, Rock,
    app::{Backend, Input, Scene},
    config::Stack,
    glam::Vec3,
    hecs::Entity,
};

fn build(scene: &str, settings: &[&str]) -> Scene {
    Scene::build(Stack::new(Some(scene), settings).unwrap().load().unwrap(), Backend::Rapier, &|_| ()).unwrap()
}

fn positions(scene: &Scene) -> Vec<(Entity, Vec3)> {
    scene.world.query::<(Entity, &Pose)>().with::<&Rock>().iter().map(|(rock, pose)| (rock, pose.position)).collect()
}

#[test]
fn the_player_shoves_rocks_aside_and_presses_none_into_the_ground() {
    let mut scene = build("flat", &["world.size=200", "rocks.count=11000", "terrain.height=8"]);
    let (before, mut reach) = (positions(&scene), 0.0f32);
    for _ in 0..scene.lap_ticks() / 2 {
        scene.tick(&Input::default()).unwrap();
        reach = reach.max(scene.moment(1.0).player.unwrap().0.position.x);
        for &rock in &scene.simulation.report().settled {
            let (rock, pose) = scene.world.query_one_mut::<(&Rock, &Pose)>(rock).unwrap();
            for corner in &scene.simulation.environment().shapes.hull(rock.shape()).mesh().positions {
                let corner = pose.position + pose.rotation * corner * rock.radius();
                let depth = scene.simulation.ground_point(corner.x, corner.z).y - corner.y;
                assert!(depth < 0.02, "{rock:?} rests {depth} m deep at {corner}");
            }
        }
    }
    let shoved =
        before.iter().filter(|&&(rock, was)| scene.world.get::<&Pose>(rock).unwrap().position.distance(was) > 1.0);
    assert!(shoved.count() > 100 && (reach - 70.0).abs() < 2.0, "it reached x = {reach}");
}

#[test]
fn the_avalanche_sends_ten_thousand_rocks_downhill_and_some_past_the_player() {
    let mut scene = build("avalanche", &[]);
    let (before, mut nearest_crowd) = (positions(&scene), 0);
    for tick in 0..720 {
        scene.tick(&Input::default()).unwrap();
        if tick % 30 == 0 {
            let near = scene.simulation.rocks_within(&scene.world, scene.moment(1.0).player.unwrap().0.position, 20.0);
            let is_passing =
                |&&rock: &&Entity| scene.world.get::<&rockfield::Velocity>(rock).is_ok_and(|v| v.linear.z > 3.0);
            nearest_crowd = nearest_crowd.max(near.iter().filter(is_passing).count());
        }
    }
    let fallen =
        before.iter().filter(|&&(rock, was)| scene.world.get::<&Pose>(rock).unwrap().position.y < was.y - 5.0).count();
    assert!(fallen >= 10_000 && nearest_crowd >= 100, "{fallen} fell, and {nearest_crowd} passed at once");
}
