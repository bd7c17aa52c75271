//! The motion budget: far rocks run in slow motion, and nothing else about them changes.

use rockfield::{
    Crater, Ground, Pose, Rock, RockState, Settings, Slowed, Stack, Velocity,
    glam::{Vec2, Vec3},
    hecs::Entity,
    rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder},
};

use crate::{
    Field,
    field::heaps::{Heap, Run, Tiered, Workload},
};

fn with_budget(budget: u32) -> Settings {
    let mut settings = Settings::default();
    settings.tiers.motion_budget = budget;
    settings
}

/// 600 m of level ground, with the observer in the middle.
fn plain(budget: u32) -> Field {
    let mut field = Field::new(with_budget(budget), Ground::flat(600.0).ok());
    field.stand(0.0, 0.0);
    field
}

fn stack(x: f32, count: usize) -> Stack {
    Stack { position: Vec2::X * x, radius: 3.0, count, radius_range: [0.25, 0.35] }
}

fn drop_stack(field: &mut Field, x: f32, count: usize) -> Vec<Entity> {
    let rocks = stack(x, count).rocks(&field.simulation, 0).unwrap();
    field.simulation.spawn_all(&mut field.world, &rocks).unwrap()
}

/// A square of rocks that fall from 500 m, for longer than any test runs.
fn hail(field: &mut Field, x: f32, side: usize, velocity: Vec3) -> Vec<Entity> {
    let place = |index: usize| Vec3::new(x + (index % side) as f32, 500.0, (index / side) as f32);
    (0..side * side).map(|index| field.throw(place(index), velocity)).collect()
}

/// How many steps a rock has fallen for.
fn steps_fallen(field: &Field, rock: Entity) -> f32 {
    (-field.state(rock).velocity.unwrap().linear.y * 60.0 / 9.81).round()
}

fn slowed(field: &Field) -> usize {
    field.world.query::<&Slowed>().iter().len()
}

fn budgeted(workload: &Workload, budget: u32) -> Tiered {
    let mut run = Tiered::new(&workload.empty, 512, None);
    run.simulation.set_tiers(with_budget(budget).tiers).unwrap();
    run.spawn(&workload.spawns[0]);
    run
}

#[test]
fn a_budget_that_is_never_reached_changes_no_bit() {
    let hashes = [0, 400].map(|budget| {
        let mut field = plain(budget);
        drop_stack(&mut field, 100.0, 400);
        drop_stack(&mut field, 5.0, 500);
        field.run(120);
        let steps = field.simulation.report().steps;
        assert_eq!((steps.slowest_pace, steps.far > 0, slowed(&field)), (1.0, budget > 0, 0));
        field.hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_step_that_is_paused_gives_the_bits_of_one_that_is_not() {
    const STEPS: usize = 40;
    let workload = Workload::stacked("Stack", stack(0.0, 2500), 1);
    let hash_after_steps = |budget| {
        let (mut run, mut steps) = (budgeted(&workload, budget), 0);
        while steps < STEPS * 2500 {
            run.step();
            steps += run.simulation.report().moved.len();
        }
        run.simulation.state_hash(&run.world)
    };
    assert_eq!([137, 1900].map(hash_after_steps), [hash_after_steps(0); 2]);
}

#[test]
fn a_slow_heap_is_the_same_heap_on_any_number_of_threads() {
    let workload = Workload::stacked("Stack", stack(0.0, 1500), 1);
    let settle = |budget, threads| {
        let mut run = budgeted(&workload, budget);
        let ticks = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            (1..20_000).find(|_| {
                run.step();
                assert!(run.simulation.report().steps.far <= budget as usize);
                run.moving() == 0
            })
        });
        (ticks.unwrap(), run.simulation.state_hash(&run.world), Heap::measure(&workload, &run.poses()))
    };
    let (free, slow, threaded) = (settle(0, 1), settle(300, 1), settle(300, 3));
    assert_eq!((slow.0, slow.1), (threaded.0, threaded.1));
    assert!(slow.0 > 2 * free.0 && slow.2.matches(&free.2), "{slow:?} against {free:?}");
}

#[test]
fn the_budget_is_used_and_shared_with_the_nearest_first() {
    let mut field = plain(300);
    field.observe(Vec3::Y * 500.0);
    let [near, middle, far] = [0.0, 90.0, 250.0].map(|x| hail(&mut field, x, 20, Vec3::ZERO)[0]);
    field.observe(Vec3::new(0.0, 490.0, 0.0));
    field.run(100);
    let [near, middle, far] = [near, middle, far].map(|rock| steps_fallen(&field, rock));
    assert_eq!(near, 100.0);
    assert!(middle > 2.0 * far && far > 10.0, "{middle} and {far} steps");
    let used = (middle + far) * 400.0 / (300.0 * 100.0);
    assert!((0.8..=1.05).contains(&used), "{used} of the budget");
    let steps = field.simulation.report().steps;
    assert!(steps.near == 400 && steps.far >= 299 && (steps.slowest_pace - far / 100.0).abs() < 0.05, "{steps:?}");
}

#[test]
fn a_slowed_rock_is_drawn_moving_evenly() {
    let mut field = plain(40);
    let rock = hail(&mut field, 100.0, 20, Vec3::X * 6.0)[0];
    field.run(60);
    let mut drawn = Vec::new();
    for _ in 0..100 {
        field.tick();
        let at = |fraction| field.simulation.pose_between_ticks(&field.world, rock, fraction).unwrap().position.x;
        drawn.extend([0.0, 0.5].map(at));
    }
    let shifts: Vec<f32> = drawn.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let mean = shifts.iter().sum::<f32>() / shifts.len() as f32;
    assert!(mean < 0.006 && shifts.iter().all(|shift| (shift / mean - 1.0).abs() < 0.2), "{shifts:?}");
}

#[test]
fn an_observer_who_arrives_at_any_moment_of_a_step_finds_all_rocks_in_step_and_at_full_speed() {
    for ticks in 20..45 {
        let mut field = plain(20);
        let rocks = hail(&mut field, 100.0, 20, Vec3::ZERO);
        field.run(ticks);
        field.observe(Vec3::new(80.0, 500.0, 0.0));
        field.tick();
        let first = steps_fallen(&field, rocks[0]);
        field.run(3);
        assert!(rocks.iter().all(|&rock| steps_fallen(&field, rock) == first + 3.0), "after {ticks} ticks");
    }
}

#[test]
fn lifting_the_budget_brings_every_rock_back_to_full_speed() {
    let mut field = plain(50);
    drop_stack(&mut field, 100.0, 400);
    field.run(30);
    assert_eq!(slowed(&field), 400);
    field.retune(|tiers| tiers.motion_budget = 0);
    field.tick();
    assert_eq!((slowed(&field), field.simulation.report().moved.len()), (0, 400));
}

#[test]
fn two_slow_groups_that_meet_collide() {
    let mut settings = with_budget(200);
    settings.gravity.down = 0.0;
    let mut field = Field::new(settings, None);
    field.observe(Vec3::ZERO);
    let mut sheet = |x: f32, speed: f32| -> Vec<Entity> {
        let place = |index: usize| Vec3::new(x, (index % 17) as f32, (index / 17) as f32);
        (0..289).map(|index| field.throw(place(index), Vec3::X * speed)).collect()
    };
    let (left, right) = (sheet(100.0, 20.0), sheet(130.0, -20.0));
    field.run(300);
    let speed = |rocks: &[Entity]| {
        rocks.iter().map(|&rock| field.state(rock).velocity.unwrap_or_default().linear.x).sum::<f32>() / 289.0
    };
    assert!(speed(&left) < 5.0 && (speed(&left) + speed(&right)).abs() < 1.0, "{} m/s", speed(&left));
}

#[test]
fn a_push_in_mid_step_is_kept() {
    for ticks in 5..16 {
        let mut field = plain(10);
        let rock = hail(&mut field, 100.0, 10, Vec3::ZERO)[0];
        field.run(ticks);
        field.kick(rock, Vec3::NEG_X * 5.0);
        field.run(30);
        assert!((field.state(rock).velocity.unwrap().linear.x + 5.0).abs() < 1e-3);
    }
}

#[test]
fn nothing_hangs_when_a_slow_heap_is_dug_out_and_robbed() {
    let mut field = plain(60);
    let rocks = drop_stack(&mut field, 100.0, 300);
    for round in 0..40 {
        field.run(23);
        let lowest = rocks.iter().filter_map(|&rock| Some((rock, RockState::of(&field.world, rock).ok()?)));
        let (rock, _) = lowest.min_by(|a, b| a.1.pose.position.y.total_cmp(&b.1.pose.position.y)).unwrap();
        match round % 4 {
            0 => field.simulation.despawn(&mut field.world, rock).unwrap(),
            1 => field.world.despawn(rock).unwrap(),
            2 => {
                let hand = Pose::at(Vec3::new(110.0, 1.0, round as f32));
                field.simulation.move_rock(&mut field.world, rock, hand, Velocity::default()).unwrap();
            }
            _ => field.simulation.dig(&mut field.world, Crater::new(Vec2::X * 100.0, 3.0, 0.1)).unwrap(),
        }
    }
    field.run_to_rest();
    assert_eq!(slowed(&field), 0);
}

#[test]
fn a_far_blast_starts_over_several_ticks_and_throws_every_rock_as_far() {
    let blasted = |budget| {
        let mut field = plain(budget).scattered(8000);
        field.stand(-290.0, -290.0);
        let before = field.poses();
        let thrown = field.blast(100.0, 100.0, 100.0, 8.0);
        let first = field.tick().moving;
        field.run_to_rest();
        let travel = before.iter().zip(field.poses()).map(|(a, b)| a.position.distance(b.position));
        (thrown, first, travel.sum::<f32>())
    };
    let ((thrown, at_once, travel), (_, at_first, slow_travel)) = (blasted(0), blasted(200));
    assert!(thrown > 600 && at_once >= thrown && at_first <= 260, "{at_first} of {thrown} started at once");
    assert!((slow_travel / travel - 1.0).abs() < 0.02, "{slow_travel} m against {travel}");
}

#[test]
fn rocks_are_at_full_speed_before_a_moving_body_meets_them() {
    let mut field = plain(20);
    drop_stack(&mut field, 100.0, 200);
    let truck = RigidBodyBuilder::kinematic_velocity_based().translation(Vec3::new(70.0, 1.0, 0.0));
    let (truck, _) = field.engine.physics.insert(truck.linvel(Vec3::X * 20.0), ColliderBuilder::cuboid(1.0, 1.0, 1.0));
    field.run(10);
    assert_eq!(slowed(&field), 200);
    for _ in 0..90 {
        field.tick();
        let at = field.engine.physics.bodies[truck].translation();
        let mut rocks = field.world.query::<(&Pose, &Rock)>().with::<&Slowed>();
        assert!(rocks.iter().all(|(pose, _)| pose.position.distance(at) > 3.0));
    }
}

#[test]
fn a_slow_rock_knocks_a_sleeping_crate_as_a_near_one_does_and_a_wall_stops_it() {
    let knocked = |budget| {
        let mut field = plain(budget);
        hail(&mut field, 200.0, 10, Vec3::ZERO);
        let physics = &mut field.engine.physics;
        let body = RigidBodyBuilder::dynamic().translation(Vec3::new(104.0, 0.5, 0.0)).sleeping(true);
        let (body, _) = physics.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5).mass(50.0));
        physics.insert_collider(ColliderBuilder::cuboid(0.05, 3.0, 3.0).translation(Vec3::new(104.0, 0.0, 30.0)), None);
        field.tick();
        let [_, at_wall] = [0.0, 30.0].map(|z| field.throw(Vec3::new(100.0, 0.9, z), Vec3::X * 15.0));
        field.run(300);
        assert!(field.position(at_wall).x < 104.0 && field.position(at_wall).x > 101.0);
        field.engine.physics.bodies[body].translation().x - 104.0
    };
    let (free, slow) = (knocked(0), knocked(20));
    assert!(free > 3.0 && (slow / free - 1.0).abs() < 0.3, "{slow} m against {free}");
}
