//! What is built of rocks stands or falls as in plain rapier, although it sleeps between the steps.

use std::f32::consts::PI;

use rockfield::{
    Pose, Velocity,
    glam::{Quat, Vec3},
    rapier3d::prelude::{MotorModel, PrismaticJointBuilder, RigidBodyBuilder},
};

use crate::{
    pieces::{ARCH_STONES, Piece, arch_stone_radius},
    stage::{Rock, Stage, agree, at, cuboid, stages},
};

fn put(stage: &mut Stage, piece: Piece, position: Vec3) -> Rock {
    stage.spawn(piece.at(Pose::at(position)))
}

/// 1 if a rock's centre is below a height, and otherwise 0.
fn is_below(stage: &Stage, rock: Rock, height: f32) -> f32 {
    f32::from(stage.position(rock).y < height)
}

/// A plank whose centre is `overhang` metres past the edge of a ledge, whose top is 2 m high.
fn plank_on_ledge(stage: &mut Stage, overhang: f32) -> Rock {
    stage.slab(at(-3.0, 1.0, 0.0), at(3.0, 1.0, 3.0));
    put(stage, Piece::Plank, at(overhang, 2.1, 0.0))
}

#[test]
fn a_plank_tips_when_its_counterweight_is_gone() {
    let fallen = agree("counterweight", 0.0, |stage| {
        let plank = plank_on_ledge(stage, 0.7);
        let weight = stage.cube(at(-0.85, 2.65, 0.0), 0.45, Vec3::ZERO);
        stage.run_to_rest();
        let before = is_below(stage, plank, 2.05);
        stage.remove(weight);
        stage.run(120);
        [before, is_below(stage, plank, 1.9)]
    });
    assert_eq!(fallen, [0.0, 1.0]);
}

#[test]
fn a_cube_set_gently_on_the_free_end_of_a_sleeping_plank_brings_both_down() {
    let fallen = agree("free end", 0.0, |stage| {
        let plank = plank_on_ledge(stage, -0.2);
        stage.run_to_rest();
        let cube = stage.cube(at(1.4, 2.501, 0.0), 0.3, Vec3::ZERO);
        stage.run(180);
        [is_below(stage, cube, 1.0), f32::from(stage.position(plank).distance(at(-0.2, 2.1, 0.0)) > 0.05)]
    });
    assert_eq!(fallen, [1.0; 2]);
}

#[test]
fn crates_that_are_stacked_ever_further_out_topple_at_the_fourth() {
    let toppled_at = agree("overhang", 0.0, |stage| {
        let base = stage.cube(Vec3::Y * 0.5, 0.5, Vec3::ZERO);
        stage.run_to_rest();
        let topples = |&level: &u8| {
            let place = stage.position(base) + at(0.3, 1.0, 0.0) * f32::from(level);
            let top = stage.cube(place + Vec3::Y * 0.005, 0.5, Vec3::ZERO);
            stage.run(240);
            stage.position(top).distance(place) > 0.5
        };
        [(1..17).find(topples).map_or(f32::MAX, f32::from) + 1.0]
    });
    assert_eq!(toppled_at, [4.0]);
}

#[test]
fn a_tower_stands_and_falls_when_a_load_is_set_off_its_axis() {
    let fallen = agree("tower", 0.0, |stage| {
        let cubes: Vec<_> =
            (0..6).map(|level| stage.cube(Vec3::Y * (0.3 + 0.6 * level as f32), 0.3, Vec3::ZERO)).collect();
        let beam = put(stage, Piece::Plank, Vec3::Y * 3.7);
        stage.run_to_rest();
        let before = is_below(stage, beam, 3.6);
        stage.cube(at(1.6, 4.201, 0.0), 0.4, Vec3::ZERO);
        stage.run(240);
        [before, is_below(stage, beam, 3.0), is_below(stage, cubes[0], 0.25)]
    });
    assert_eq!(fallen, [0.0, 1.0, 0.0]);
}

#[test]
fn an_arch_stands_and_falls_when_it_loses_a_haunch() {
    let fallen = agree("arch", 0.0, |stage| {
        let stone = |index: usize| {
            let rotation = Quat::from_rotation_z((index as f32 + 0.5) * PI / ARCH_STONES as f32 - PI / 2.0);
            stage.spawn(Piece::ArchStone.at(Pose { position: rotation * Vec3::Y * arch_stone_radius(), rotation }))
        };
        let stones: Vec<_> = (0..ARCH_STONES).map(stone).collect();
        let keystone = stones[ARCH_STONES / 2];
        stage.run_to_rest();
        let before = is_below(stage, keystone, 1.75);
        stones[1..3].iter().for_each(|&stone| stage.remove(stone));
        stage.run(240);
        [before, is_below(stage, keystone, 1.3)]
    });
    assert_eq!(fallen, [0.0, 1.0]);
}

#[test]
fn a_seesaw_goes_down_on_the_side_that_gets_the_greater_load() {
    let heights = agree("seesaw", 0.1, |stage| {
        stage.cube(Vec3::Y * 0.15, 0.15, Vec3::ZERO);
        put(stage, Piece::Plank, Vec3::Y * 0.4);
        stage.run_to_rest();
        let light = stage.cube(at(-1.5, 0.801, 0.0), 0.3, Vec3::ZERO);
        stage.run_to_rest();
        let lowered = stage.position(light).y;
        stage.cube(at(1.4, 1.25, 0.0), 0.45, Vec3::ZERO);
        stage.run_to_rest();
        [lowered, stage.position(light).y]
    });
    assert!(heights[0] < 0.65 && heights[1] > 0.95, "{heights:?}");
}

#[test]
fn a_row_of_sleeping_dominoes_goes_down_from_a_gentle_push() {
    let outcome = agree("dominoes", 0.15, |stage| {
        let row: Vec<_> = (0..20).map(|place| put(stage, Piece::Domino, at(place as f32 * 0.7, 0.6, 0.0))).collect();
        stage.run_to_rest();
        let rotation = Quat::from_rotation_z(-0.25);
        stage.spawn(Piece::Domino.at(Pose { position: at(-0.55, 0.61, 0.0), rotation }));
        let ticks = (1..900).find(|_| {
            stage.tick();
            stage.position(row[19]).y < 0.3
        });
        stage.run_to_rest();
        [
            row.iter().map(|&domino| is_below(stage, domino, 0.45)).sum(),
            ticks.map_or(f32::MAX, |ticks| (ticks as f32).ln()),
        ]
    });
    assert_eq!(outcome[0], 20.0);
}

/// Ten bricks long and ten courses high, in running bond. The lowest course comes first.
fn wall(stage: &mut Stage) -> Vec<Rock> {
    let place = |index: usize| {
        let (course, along) = ((index / 10) as f32, (index % 10) as f32);
        at((along + course % 2.0 * 0.4) * 0.602, 0.15 + course * 0.3, 0.0)
    };
    let bricks = (0..100).map(|index| put(stage, Piece::Brick, place(index))).collect();
    stage.run_to_rest();
    bricks
}

#[test]
fn a_wall_that_loses_its_bottom_course_comes_down_by_one_course() {
    let drops = agree("wall", 0.03, |stage| {
        let bricks = wall(stage);
        let middle = [15, 45, 75, 95].map(|index| (bricks[index], stage.position(bricks[index]).y));
        bricks[..10].iter().for_each(|&brick| stage.remove(brick));
        stage.run(90);
        middle.map(|(brick, height)| height - stage.position(brick).y)
    });
    assert!(drops.iter().all(|drop| (drop - 0.3).abs() < 0.03), "{drops:?}");
}

#[test]
fn what_is_woken_in_balance_goes_back_to_sleep_where_it_was() {
    for mut stage in stages() {
        let mut rocks = wall(&mut stage);
        rocks.extend((0..12).map(|level| stage.cube(at(0.0, 0.5 + level as f32, 9.0), 0.5, Vec3::ZERO)));
        stage.run_to_rest();
        let before: Vec<Vec3> = rocks.iter().map(|&rock| stage.position(rock)).collect();
        for _ in 0..3 {
            stage.simulation.wake_in_box(&mut stage.world, Vec3::splat(-20.0), Vec3::splat(20.0)).unwrap();
            assert!(rocks.iter().all(|rock| stage.world.satisfies::<&Velocity>(rock.entity)));
            stage.run_to_rest();
            let moves = rocks.iter().zip(&before).map(|(&rock, &was)| stage.position(rock).distance(was));
            let furthest = moves.fold(0.0, f32::max);
            assert!(furthest < 0.001, "{furthest} m in {:?}", stage.tier);
        }
    }
}

#[test]
fn a_sprung_tray_weighs_its_sleeping_load_and_rises_when_that_goes() {
    const STIFFNESS: f32 = 60_000.0;
    for spacing in [0.0, 1.0] {
        let tonnes = agree("tray", 0.03, |stage| {
            let post = stage.physics.insert_body(RigidBodyBuilder::fixed().translation(Vec3::Y * 2.0));
            let tray = RigidBodyBuilder::dynamic().translation(Vec3::Y * 2.0).gravity_scale(0.0);
            let (tray, _) = stage.physics.insert(tray, cuboid(at(3.5, 0.1, 1.0)).mass(200.0));
            let spring = PrismaticJointBuilder::new(Vec3::Y).motor_model(MotorModel::ForceBased);
            stage.physics.insert_impulse_joint(post, tray, spring.motor_position(0.0, STIFFNESS, 12_000.0));
            let height = |stage: &Stage| stage.physics.bodies[tray].translation().y;
            let reading = |stage: &Stage| (2.0 - height(stage)) * STIFFNESS / 9.81 / 1000.0;

            // The cubes lie side by side, or on each other.
            let mut load = Vec::new();
            for index in [0.0, 1.0, 2.0, 3.0, 4.0] {
                let place = at((index - 2.0) * spacing, height(stage) + 0.335 + index * 0.46 * (1.0 - spacing), 0.0);
                load.push(stage.cube(place, 0.23, Vec3::ZERO));
                stage.run(90);
                stage.run_to_rest();
            }
            stage.run(120);
            let laden = reading(stage);
            stage.remove(load[4]);
            stage.run(240);
            let eased = reading(stage);
            load[..4].iter().for_each(|&cube| stage.remove(cube));
            stage.run(240);
            [laden, eased, reading(stage)]
        });
        assert!(tonnes.iter().zip([1.265, 1.012, 0.0]).all(|(read, load)| (read - load).abs() < 0.03), "{tonnes:?}");
    }
}

#[test]
fn a_ball_that_runs_up_a_gentle_ramp_comes_back_down() {
    let end = agree("ramp", 0.3, |stage| {
        let tilt = Quat::from_rotation_z(2f32.to_radians());
        let ramp = cuboid(at(30.0, 0.1, 2.0)).translation(Vec3::Y * 2.0).rotation(tilt.to_scaled_axis());
        stage.physics.insert_collider(ramp, None);
        let ball = stage.ball(at(0.0, 2.401, 0.0), at(1.4, 0.049, 0.0));
        stage.run(900);
        [stage.position(ball).x]
    });
    assert!(end[0] < -3.0, "{end:?}");
}

#[test]
fn rocks_that_are_spawned_at_rest_stay_on_a_support_and_fall_with_none() {
    for mut stage in stages() {
        stage.slab(at(5.0, 1.0, 0.0), Vec3::ONE);
        // The upper ones come first, as they may in a saved game.
        let held = [at(0.0, 0.6, 0.0), Vec3::ZERO, at(5.0, 2.6, 0.0), at(5.0, 2.0, 0.0)];
        let (in_air, on_that, beside_wall) = (at(-5.0, 3.0, 0.0), at(-5.0, 3.6, 0.0), at(6.3, 1.0, 0.0));
        let [held, hanging] = [&held[..], &[in_air, on_that, beside_wall]]
            .map(|feet| feet.iter().map(|&foot| (stage.resting_cube(foot, 0.3), foot.y + 0.3)).collect::<Vec<_>>());
        for _ in 0..60 {
            stage.tick();
            assert!(held.iter().all(|(cube, _)| !stage.world.satisfies::<&Velocity>(cube.entity)), "{:?}", stage.tier);
        }
        assert!(hanging.iter().all(|&(cube, height)| stage.position(cube).y < height - 0.9), "{:?}", stage.tier);

        stage.remove(held[1].0);
        stage.run(60);
        assert!(stage.position(held[0].0).y < 0.35, "{:?}", stage.tier);
    }
}
