//! Rocks fall when what they lie on goes, however it goes.

use rockfield::{
    Crater, Scatter,
    glam::{Vec2, Vec3},
    rapier3d::prelude::{
        ColliderHandle, InteractionGroups, PhysicsWorld, RigidBodyBuilder, RigidBodyType, SharedShape,
    },
};

use crate::stage::{agree, at, cuboid, stages};

type Change = fn(&mut PhysicsWorld, ColliderHandle);

const OF_A_COLLIDER: [(&str, Change); 6] = [
    ("removed", |physics, shelf| _ = physics.remove_collider(shelf)),
    ("disabled", |physics, shelf| physics.colliders[shelf].set_enabled(false)),
    ("made a sensor", |physics, shelf| physics.colliders[shelf].set_sensor(true)),
    ("filtered", |physics, shelf| physics.colliders[shelf].set_collision_groups(InteractionGroups::none())),
    ("unsolved", |physics, shelf| physics.colliders[shelf].set_solver_groups(InteractionGroups::none())),
    ("shrunk", |physics, shelf| physics.colliders[shelf].set_shape(SharedShape::ball(0.05))),
];
const OF_ITS_BODY: [(&str, Change); 4] = [
    ("body removed", |physics, shelf| _ = physics.remove_body(physics.colliders[shelf].parent().unwrap())),
    ("body disabled", |physics, shelf| physics.bodies[physics.colliders[shelf].parent().unwrap()].set_enabled(false)),
    ("body teleported", |physics, shelf| {
        physics.bodies[physics.colliders[shelf].parent().unwrap()].set_translation(at(30.0, 3.0, 0.0), false)
    }),
    ("body let go", |physics, shelf| {
        let body = &mut physics.bodies[physics.colliders[shelf].parent().unwrap()];
        body.set_body_type(RigidBodyType::Dynamic, true);
        body.lock_translations(false, true);
    }),
];
const TELEPORTED: (&str, Change) =
    ("teleported", |physics, shelf| physics.colliders[shelf].set_translation(at(30.0, 3.0, 0.0)));

/// Plain rapier leaves sleeping bodies in the air after some of these, so it is no reference.
#[test]
fn rocks_fall_however_their_shelf_goes() {
    let bodies = [
        RigidBodyBuilder::fixed(),
        RigidBodyBuilder::kinematic_position_based(),
        RigidBodyBuilder::kinematic_velocity_based(),
        RigidBodyBuilder::dynamic().lock_translations().lock_rotations(),
    ];
    let alone = OF_A_COLLIDER.into_iter().chain([TELEPORTED]).map(|change| (None, change));
    let held = bodies
        .iter()
        .flat_map(|body| OF_A_COLLIDER.into_iter().chain(OF_ITS_BODY).map(move |change| (Some(body), change)));
    for (body, (name, change)) in alone.chain(held) {
        for mut stage in stages() {
            let parent = body.map(|body| stage.physics.insert_body(body.clone()));
            let shelf = cuboid(at(3.0, 0.1, 3.0)).translation(Vec3::Y * 2.9).mass(500.0);
            let shelf = stage.physics.insert_collider(shelf, parent);
            let rocks = [
                stage.cube(at(1.0, 3.25, 1.0), 0.2, Vec3::ZERO),
                stage.cube(at(1.0, 3.7, 1.0), 0.2, Vec3::ZERO),
                stage.resting_cube(at(-1.0, 3.0, 1.0), 0.2),
            ];
            stage.run_to_rest();
            stage.run(5);
            assert!(rocks.iter().all(|&rock| stage.position(rock).y > 3.1));
            change(&mut stage.physics, shelf);
            stage.run(70);
            let heights = rocks.map(|rock| stage.position(rock).y);
            let kind = body.map(|body| body.body_type);
            assert!(heights.iter().all(|&y| y < 1.5), "{name}, of {kind:?}: {heights:?} in {:?}", stage.tier);
        }
    }
}

#[test]
fn a_shelf_among_thousands_of_colliders_is_watched_as_closely() {
    for mut stage in stages() {
        (0..3000).for_each(|n| _ = stage.slab(at((n % 60) as f32 + 20.0, 1.0, (n / 60) as f32), Vec3::splat(0.2)));
        let shelf = stage.slab(Vec3::Y * 2.9, at(1.0, 0.1, 1.0));
        let rock = stage.cube(Vec3::Y * 3.25, 0.2, Vec3::ZERO);
        stage.run_to_rest();
        stage.physics.colliders[shelf].set_enabled(false);
        stage.run(3);
        assert!(stage.velocity(rock).y < -0.3, "{:?}", stage.tier);
    }
}

#[test]
fn a_pile_falls_when_its_base_is_despawned_through_hecs() {
    let heights = agree("pile", 0.03, |stage| {
        let pile = [0.0, 1.0, 2.0].map(|level| stage.cube(Vec3::Y * (0.31 + level * 0.61), 0.3, Vec3::ZERO));
        stage.run_to_rest();
        stage.remove(pile[0]);
        stage.run(90);
        [1, 2].map(|level| stage.position(pile[level]).y)
    });
    assert!(heights[0] < 0.31 && heights[1] < 0.91);
}

#[test]
fn rising_ground_lifts_a_stack_of_crates() {
    for mut stage in stages() {
        let crates = [0.5, 1.5].map(|y| {
            stage.physics.insert(RigidBodyBuilder::dynamic().translation(Vec3::Y * y), cuboid(Vec3::splat(0.5))).0
        });
        stage.run(150);
        stage.simulation.edit_ground(&mut stage.world, Vec2::splat(-9.0), Vec2::splat(9.0), |_, _, _| 3.0).unwrap();
        stage.run(60);
        let heights = crates.map(|body| stage.physics.bodies[body].translation().y);
        assert!((heights[0] - 3.5).abs() < 0.02 && (heights[1] - 4.5).abs() < 0.02, "{heights:?}");
    }
}

#[test]
fn a_dig_wakes_only_the_crates_over_it() {
    for mut stage in stages() {
        let mut put = |x, z| {
            stage.physics.insert(RigidBodyBuilder::dynamic().translation(at(x, 0.5, z)), cuboid(Vec3::splat(0.5))).0
        };
        let (over, far): (_, Vec<_>) = (put(0.0, 0.0), (0..20).map(|n| put(70.0, n as f32 * 2.0)).collect());
        stage.run(150);
        stage.simulation.dig(&mut stage.world, Crater::new(Vec2::ZERO, 6.0, 2.0)).unwrap();
        for _ in 0..60 {
            stage.tick();
            assert!(far.iter().all(|&body| stage.physics.bodies[body].is_sleeping()));
        }
        assert!(stage.physics.bodies[over].translation().y < -1.0);
    }
}

#[test]
fn a_rock_that_is_spawned_inside_a_collider_is_pushed_out() {
    for mut stage in stages() {
        let house = stage.slab(Vec3::Y * 2.0, at(3.0, 2.0, 3.0));
        let rocks = [
            stage.resting_cube(at(1.0, 0.0, 0.5), 0.3),
            stage.resting_cube(at(3.1, 0.0, 2.0), 0.3),
            stage.cube(at(-1.0, 2.0, 0.0), 0.3, Vec3::ZERO),
        ];
        stage.run_to_rest();
        for position in rocks.map(|rock| stage.position(rock)) {
            let house = &stage.physics.colliders[house];
            let distance = house.shape().distance_to_point(house.position(), position, true);
            assert!(distance > 0.27 && position.y > 0.27 && position.length() < 8.0, "{position} in {:?}", stage.tier);
        }
    }
}

#[test]
fn scattered_rocks_keep_out_of_the_level_whichever_came_first() {
    for is_level_first in [true, false] {
        let mut stage = crate::stage::Stage::new(crate::stage::Tier::Bodiless);
        let half = at(30.0, 5.0, 30.0);
        if is_level_first {
            stage.slab(Vec3::ZERO, half);
            stage.run(2);
        }
        stage.simulation.scatter(&mut stage.world, &Scatter::new(3000)).unwrap();
        if !is_level_first {
            stage.slab(Vec3::ZERO, half);
        }
        stage.tick();
        let counts = stage.simulation.report().counts;
        let rocks = stage.world.query_mut::<&rockfield::Pose>().into_iter();
        assert_eq!(rocks.filter(|pose| pose.position.abs().cmplt(half).all()).count(), 0);
        assert_eq!((counts.total(), counts.moving), (3000, 0));
    }
}
