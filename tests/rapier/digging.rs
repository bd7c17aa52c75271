//! Edits to the ground reach every tier and rapier, and nothing else.

use rockfield::{
    Crater, Ground, GroundEdits, RockState, Settings, Velocity,
    glam::{Vec2, Vec3},
    rapier3d::prelude::{ColliderBuilder, Pose, QueryFilter, Ray, RigidBodyBuilder, SharedShape},
};

use crate::{
    Field,
    field::with_pool,
    level::{count, fields, stack},
};

fn dig(field: &mut Field, x: f32, z: f32, radius: f32, depth: f32) {
    field.simulation.dig(&mut field.world, Crater::new(Vec2::new(x, z), radius, depth)).unwrap();
}

fn fastest(field: &mut Field) -> f32 {
    field.world.query_mut::<&Velocity>().into_iter().map(|velocity| velocity.linear.length()).fold(0.0, f32::max)
}

#[test]
fn rays_rapier_and_the_report_follow_on_the_same_tick_at_any_cell_size() {
    // The second crater reaches past the world's corner, where a tile is cut off.
    for (cell_size, [x, z]) in [(2.0, [14.0, 14.0]), (2.0, [48.0, 48.0]), (0.25, [-10.0, 6.0])] {
        let ground = Ground::hills_with_cells(100.0, cell_size, 5.0, 1).unwrap();
        let before = ground.heights().to_vec();
        let mut field = Field::new(Settings::default(), Some(ground));
        let height = field.simulation.ground_point(x, z).y;
        for depth in [1.0, 2.0] {
            dig(&mut field, x, z, 8.0, depth);
            field.tick();
        }
        assert!((field.simulation.ground_point(x, z).y - height + 3.0).abs() < 1e-3);

        let ground = field.simulation.environment().ground.as_ref().unwrap();
        let [region] = &field.simulation.report().dug[..] else { panic!("one edit is one region") };
        assert!(region.columns.len().max(region.rows.len()) as f32 <= 16.0 / cell_size + 1.0);
        for (index, (was, is)) in before.iter().zip(ground.heights()).enumerate() {
            let is_listed =
                region.columns.contains(&(index % ground.points())) && region.rows.contains(&(index / ground.points()));
            assert!(ground.is_dug(index) == (was != is) && (is_listed || was == is));
        }
        for probe in 0..400 {
            let from = Vec3::new((probe % 20) as f32 * 5.03 - 48.1, 30.0, (probe / 20) as f32 * 5.01 - 47.3);
            let expected = from.y - ground.height(from.x, from.z);
            let ours = field.simulation.cast_ray(&field.world, from, Vec3::NEG_Y, 99.0).unwrap().unwrap().distance;
            let ray = Ray::new(from, Vec3::NEG_Y);
            let (collider, rapiers) = field.engine.physics.cast_ray(&ray, 99.0, true, QueryFilter::default()).unwrap();
            assert!((ours - expected).abs() < 1e-3 && (rapiers - expected).abs() < 1e-3, "at {from}");
            assert!(field.engine.bodies.is_ground(collider));
        }
    }
}

#[test]
fn rocks_fall_into_a_crater_and_ride_up_a_mound_and_all_others_keep_their_bits() {
    for (depth, mut field) in [3.0, -3.0].into_iter().flat_map(|depth| fields(Vec3::ZERO).map(move |f| (depth, f))) {
        field = field.scattered(30_000);
        field.run(20);
        let before = field.poses();
        dig(&mut field, 0.0, 0.0, 10.0, depth);
        field.check_support();
        assert!(field.rocks().into_iter().all(|rock| field.clearance(rock) > -0.01));
        field.run(5);
        assert!(fastest(&mut field) < 1.5, "{} m/s", fastest(&mut field));
        field.run_to_rest();
        let mut rises = Vec::new();
        for (was, is) in before.iter().zip(field.poses()) {
            let distance = was.position.with_y(0.0).length();
            assert!(distance < 15.0 || *was == is, "{was:?} became {is:?}");
            rises.extend((distance < 5.0).then_some(is.position.y - was.position.y));
        }
        // Some roll off the mound.
        let mean = rises.iter().sum::<f32>() / rises.len() as f32;
        assert!((0.3..1.0).contains(&(-mean / depth)), "they rose by {mean} m");
    }
}

#[test]
fn a_heap_is_lifted_whole_and_slides_into_a_pit_beside_it() {
    for mut field in fields(Vec3::X * 5.0) {
        stack(&mut field, Vec3::ZERO, 3.0, 1000, 0.35);
        field.run_to_rest();
        let before = field.poses();
        let bird = field.spawn(RockState::new(Vec3::Y * 40.0, 0.3));
        let (low, high) = (Vec2::splat(-30.0), Vec2::splat(30.0));
        field.simulation.edit_ground(&mut field.world, low, high, |_, _, height| height + 4.0).unwrap();
        assert_eq!(field.position(bird).y, 40.0);
        field.simulation.despawn(&mut field.world, bird).unwrap();
        field.run_to_rest();
        let kept = before
            .iter()
            .zip(field.poses())
            .filter(|(was, is)| is.position.distance(was.position + Vec3::Y * 4.0) < 0.2);
        assert!(kept.count() > 950);

        dig(&mut field, 7.0, 0.0, 6.0, 5.0);
        field.run_to_rest();
        let over_the_pit = before.iter().filter(|pose| pose.position.x > 3.0).count();
        let in_it = count(&field, |at| at.y < 4.0 && at.x > 3.0);
        assert!(in_it > over_the_pit, "{in_it} are in the pit, and {over_the_pit} lay over it");
    }
}

#[test]
fn ground_that_rises_a_little_on_every_tick_carries_rocks_and_throws_none() {
    for mut field in fields(Vec3::ZERO) {
        stack(&mut field, Vec3::ZERO, 3.0, 200, 0.3);
        field.run_to_rest();
        for _ in 0..120 {
            dig(&mut field, 0.0, 0.0, 30.0, -0.03);
            field.tick();
            assert!(fastest(&mut field) < 2.5, "{} m/s", fastest(&mut field));
        }
        field.run_to_rest();
        assert_eq!(count(&field, |at| (3.0..5.0).contains(&at.y)), 200);
    }
}

#[test]
fn a_sledge_and_a_ball_cross_the_edge_of_a_dug_tile_without_a_bump() {
    let runner = |z| (Pose::translation(0.0, 0.0, z), SharedShape::cuboid(1.5, 0.5, 0.2));
    let shapes = [
        ColliderBuilder::cuboid(1.5, 0.5, 1.0),
        ColliderBuilder::compound(vec![runner(-1.0), runner(1.0)]),
        ColliderBuilder::ball(0.5),
    ];
    for shape in shapes {
        let [smooth, seamed] = [false, true].map(|is_dug| {
            let mut field = Field::flat(with_pool(0));
            if is_dug {
                // The tile runs from -36 to 28 m, and the hole is well off the track.
                dig(&mut field, 0.0, 20.0, 4.0, 1.0);
            }
            let body = RigidBodyBuilder::dynamic().translation(Vec3::new(-50.0, 0.5, 0.7)).linvel(Vec3::X * 15.0);
            let slippery = rockfield::rapier3d::prelude::CoefficientCombineRule::Min;
            let (body, _) =
                field.engine.physics.insert(body, shape.clone().friction(0.0).friction_combine_rule(slippery));
            let mut jolt = 0.0f32;
            for _ in 0..360 {
                field.tick();
                jolt = jolt.max(field.engine.physics.bodies[body].linvel().distance(Vec3::X * 15.0));
            }
            jolt
        });
        assert!(
            seamed < smooth + 0.02 && smooth < 0.2,
            "{seamed} m/s for {smooth} with {:?}",
            shape.shape.shape_type()
        );
    }
}

#[test]
fn digging_on_in_one_place_adds_no_colliders_and_wakes_a_sleeping_crate() {
    let mut field = Field::flat(Settings::default());
    let body = RigidBodyBuilder::dynamic().translation(Vec3::Y * 0.5);
    let (body, _) = field.engine.physics.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5));
    for round in 1..=4 {
        field.run(200);
        assert!(field.engine.physics.bodies[body].is_sleeping());
        field.simulation.edit_ground(&mut field.world, Vec2::splat(-5.0), Vec2::splat(5.0), |_, _, y| y - 0.5).unwrap();
        field.run(60);
        assert!((field.engine.physics.bodies[body].translation().y - 0.5 + round as f32 * 0.5).abs() < 0.02);
        assert_eq!(field.engine.physics.colliders.len(), 3);
    }
}

#[test]
fn saved_edits_restore_the_ground_bit_for_bit() {
    let hills = |size| Ground::hills(size, 8.0, 3).unwrap();
    let mut field = Field::new(Settings::default(), Some(hills(100.0)));
    dig(&mut field, 10.0, -20.0, 9.0, 2.5);
    dig(&mut field, 14.0, -20.0, 5.0, -1.0);
    let dug = field.simulation.environment().ground.as_ref().unwrap();
    let bytes = bincode::serialize(&dug.edits()).unwrap();
    let edits: GroundEdits = bincode::deserialize(&bytes).unwrap();
    let restored = hills(100.0).with_edits(&edits).unwrap();
    assert!(bytes.len() < 1000 && restored.heights() == dug.heights() && restored.edits() == edits);
    assert!(restored.heights() != hills(100.0).heights() && hills(120.0).with_edits(&edits).is_err());
    let stray = serde_json::from_str(r#"{"size":100.0,"points":51,"heights":[[2601,0.0]]}"#).unwrap();
    assert!(hills(100.0).with_edits(&stray).is_err());
}

#[test]
fn a_bad_edit_is_refused_and_changes_nothing() {
    let Field { mut simulation, mut world, .. } = Field::flat(Settings::default());
    let half_bad = |x: f32, _, _| if x > 0.0 { f32::NAN } else { 1.0 };
    assert!(simulation.edit_ground(&mut world, Vec2::splat(-9.0), Vec2::splat(9.0), half_bad).is_err());
    assert!(simulation.edit_ground(&mut world, Vec2::NAN, Vec2::ZERO, |_, _, _| 1.0).is_err());
    assert!(simulation.dig(&mut world, Crater::new(Vec2::ZERO, 0.0, 1.0)).is_err());
    simulation.dig(&mut world, Crater::new(Vec2::splat(500.0), 5.0, 1.0)).unwrap();
    assert!(simulation.report().dug.is_empty());
    assert!(simulation.environment().ground.as_ref().unwrap().heights().iter().all(|&height| height == 0.0));

    let Field { mut simulation, mut world, .. } = Field::new(Settings::default(), None);
    assert!(simulation.dig(&mut world, Crater::new(Vec2::ZERO, 5.0, 1.0)).is_err());
}
