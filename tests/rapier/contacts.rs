//! Stacks stand, bounces keep their energy, and hulls meet the ground where it really is.

use rockfield::{
    Blast, Ground, Rock, RockState, Settings, Shape, ShapeId, Shapes, Stack, Velocity,
    glam::{Quat, Vec2, Vec3},
    hecs::Entity,
};

use crate::{
    Field,
    field::{SHAPES, heaps::overlaps, with_pool},
};

/// With bodies for all rocks, and with none. All rocks have this shape.
pub fn tiers(shape: Shape, ground: Ground, change: impl Fn(&mut Settings)) -> impl Iterator<Item = (u32, Field)> {
    let shapes = Shapes::new(vec![shape]).unwrap();
    [512, 0].into_iter().map(move |pool| {
        let mut settings = with_pool(pool);
        (settings.tiers.full_radius, settings.tiers.simplified_radius, settings.tiers.promotions_per_tick) =
            (250.0, 250.0, 0);
        change(&mut settings);
        let mut field = Field::with_shapes(settings, Some(ground.clone()), shapes.clone());
        field.observe(Vec3::ZERO);
        (pool, field)
    })
}

pub fn flat() -> Ground {
    Ground::flat(64.0).unwrap()
}

/// Unsquashed, and unrotated.
pub fn piece(position: Vec3, radius: f32) -> RockState {
    let mut rock = RockState::new(position, radius);
    (rock.shape, rock.pose.rotation) = (Some(ShapeId::default()), Quat::IDENTITY);
    rock
}

/// Metres: the most that any of them has moved.
fn strayed(field: &Field, rocks: &[(Entity, Vec3)]) -> f32 {
    rocks.iter().map(|&(rock, start)| field.position(rock).distance(start)).fold(0.0, f32::max)
}

#[test]
fn a_tower_of_twenty_cubes_stands() {
    for height in [12, 20] {
        for (pool, mut field) in tiers(Shape::cuboid(Vec3::ONE).unwrap(), flat(), |_| ()) {
            // As a hand would stack them.
            let place = |level: usize| Vec3::new((level as f32 * 2.4).sin() * 0.01, level as f32 * 1.002 + 0.5, 0.0);
            let cubes: Vec<_> =
                (0..height).map(|level| (field.spawn(piece(place(level), 0.75f32.sqrt())), place(level))).collect();
            field.run_to_rest();
            let lean = cubes
                .iter()
                .map(|&(cube, start)| (field.position(cube) - start).with_y(0.0).length())
                .fold(0.0, f32::max);
            assert!(
                lean < 0.05 && strayed(&field, &cubes) < 0.15,
                "{height} cubes lean {lean} m with a pool of {pool}"
            );
        }
    }
}

#[test]
fn a_brick_wall_stands_when_it_is_woken() {
    const BRICK: Vec3 = Vec3::new(0.215, 0.065, 0.1);
    for (pool, mut field) in tiers(Shape::cuboid(BRICK).unwrap(), flat(), |_| ()) {
        let mut bricks = Vec::new();
        for (row, column) in (0..15).flat_map(|row| (0..21).map(move |column| (row, column))) {
            let position = Vec3::new(
                (column as f32 + (row % 2) as f32 * 0.4) * (BRICK.x + 0.005),
                (row as f32 + 0.5) * BRICK.y,
                0.0,
            );
            let mut brick = piece(position, BRICK.length() / 2.0);
            brick.velocity = None;
            bricks.push((field.spawn(brick), position));
        }
        field.simulation.wake_in_box(&mut field.world, Vec3::splat(-9.0), Vec3::splat(9.0)).unwrap();
        field.run_to_rest();
        assert!(strayed(&field, &bricks) < 0.03, "{} m with a pool of {pool}", strayed(&field, &bricks));
    }
}

/// The most of a `drop`, in metres, that a rock regains in ten seconds of bouncing. It lies at `lowest`.
fn regained(field: &mut Field, radius: f32, lowest: f32, drop: f32) -> f32 {
    let rock = field.spawn(piece(Vec3::new(0.3, lowest + drop, 0.7), radius));
    let heights: Vec<f32> = (0..600).map(|_| (field.tick(), field.position(rock).y - lowest).1).collect();
    let landing = heights.windows(2).position(|pair| pair[1] > pair[0]).unwrap_or(heights.len());
    heights[landing..].iter().fold(0.0, |most: f32, height| most.max(height / drop))
}

#[test]
fn a_bounce_regains_what_restitution_says_and_never_more_than_it_fell() {
    let bodiless = |shape, restitution| {
        tiers(shape, flat(), move |settings| settings.material.restitution = restitution).last().unwrap().1
    };
    let cube = regained(&mut bodiless(Shape::cuboid(Vec3::ONE).unwrap(), 1.0), 0.75f32.sqrt(), 0.5, 2.0);
    let ball = regained(&mut bodiless(Shape::sphere(), 1.0), 0.3, 0.3, 0.28);
    let beads = [0.014, 0.01].map(|radius| regained(&mut bodiless(Shape::sphere(), 0.8), radius, radius, 0.03));
    assert!((0.7..=1.0).contains(&cube) && (0.85..=1.0).contains(&ball), "{cube}, {ball}");
    assert!(beads.iter().all(|bead| (0.4..=0.65).contains(bead)), "{beads:?}");
}

/// Metres: how far the ground reaches into a rock, found by rays from below.
fn sunk(field: &Field, rock: Entity) -> f32 {
    let (centre, radius) = (field.position(rock), field.state(rock).radius);
    let (state, environment) = (field.state(rock), field.simulation.environment());
    let corners: Vec<Vec3> = environment.shapes.hull(state.shape.unwrap()).mesh().positions.clone();
    let hull = rockfield::rapier3d::prelude::SharedShape::convex_hull(&corners).unwrap();
    let depth = |index: usize| {
        let offset = (Vec2::new((index % 41) as f32, (index / 41) as f32) / 20.0 - 1.0) * radius;
        let ground = field.simulation.ground_point(centre.x + offset.x, centre.z + offset.y);
        let local = state.pose.rotation.conjugate() * (ground - centre) / radius;
        if hull.contains_local_point(local) { hull.distance_to_local_point(local, false).abs() * radius } else { 0.0 }
    };
    (0..41 * 41).map(depth).fold(0.0, f32::max)
}

#[test]
fn a_slab_lies_across_a_ridge_or_on_a_peak() {
    const SLAB: Vec3 = Vec3::new(6.0, 0.4, 3.0);
    let ridge = Ground::from_fn(64.0, |x, _| -0.1 * x.abs()).unwrap();
    let peak = Ground::from_fn(64.0, |x, z| if x == 0.0 && z == 0.0 { 0.0 } else { -0.15 }).unwrap();
    for ground in [ridge, peak] {
        for (pool, mut field) in tiers(Shape::cuboid(SLAB).unwrap(), ground, |_| ()) {
            field.is_checked_for_support = false;
            let slab = field.spawn(piece(Vec3::new(0.4, 0.5, 0.1), SLAB.length() / 2.0));
            assert!(field.run_to_rest() < 400);
            assert!(sunk(&field, slab) < 0.02, "{} m deep with a pool of {pool}", sunk(&field, slab));
        }
    }
}

#[test]
fn boulders_without_a_body_do_not_sink_into_bumps() {
    let bumps = Ground::from_fn(80.0, |x, z| 0.25 * ((x * 1.3).sin() * (z * 1.7 + x).cos() + 1.0));
    let mut field = Field::new(with_pool(0), bumps.ok());
    field.is_checked_for_support = false;
    let place = |index: usize| Vec3::new((index % 8) as f32 * 7.3 - 25.0, 2.3, (index / 8) as f32 * 7.3 - 25.0);
    let boulders: Vec<_> = (0..64).map(|index| field.spawn(RockState::new(place(index), 1.6))).collect();
    field.run_to_rest();
    let deepest = boulders.into_iter().map(|boulder| sunk(&field, boulder)).fold(0.0, f32::max);
    assert!(deepest < 0.02, "{deepest} m");
}

#[test]
fn a_rock_that_clears_a_crest_flies_on() {
    let crest = Ground::from_fn(64.0, |x, _| -1.5 * x.abs()).unwrap();
    for (shape, reach) in [(Shape::sphere(), 0.3), (Shape::cuboid(Vec3::ONE).unwrap(), 0.175)] {
        for (pool, mut field) in tiers(shape, crest.clone(), |settings| settings.gravity.down = 0.0) {
            for case in 0..24 {
                let (velocity, clearance) =
                    (Vec3::X * (20.0 + (case % 3) as f32 * 10.0), 0.03 + (case / 3) as f32 * 0.06);
                let rock = field
                    .spawn(piece(Vec3::new(-3.0 - case as f32 * 0.11, reach + clearance, 0.3), 0.3).thrown(velocity));
                for _ in 0..20 {
                    field.tick();
                    assert!(field.simulation.report().impacts.is_empty(), "case {case} with a pool of {pool}");
                }
                assert_eq!(field.state(rock).velocity, Some(Velocity::linear(velocity)));
                field.simulation.despawn(&mut field.world, rock).unwrap();
            }
        }
    }
}

#[test]
fn a_ball_rolls_as_far_as_its_materials_damping_lets_it() {
    let slope = 5f32.to_radians().tan();
    let hill = Ground::from_fn(300.0, |x, _| -x * slope).unwrap();
    for (damping, expected) in [(None, 120.0), (Some(1.0), 35.0)] {
        let change = |settings: &mut Settings| {
            settings.material.rolling_damping = damping.unwrap_or(settings.material.rolling_damping)
        };
        for (pool, mut field) in tiers(Shape::sphere(), hill.clone(), change) {
            let start = Vec3::new(-60.0, 60.0 * slope + 0.302, 0.3);
            let ball = field.spawn(piece(start, 0.3));
            field.run(1200);
            let distance = field.position(ball).distance(start);
            assert!((distance / expected - 1.0).abs() < 0.03, "{distance} m with a pool of {pool}");
        }
    }
}

#[test]
fn gravel_and_tiny_cylinders_come_to_rest_beside_an_observer() {
    let mut field = Field::flat(Settings::default());
    field.observe(Vec3::Z * 2.0);
    let gravel = Stack { position: Vec2::ZERO, radius: 0.06, count: 200, radius_range: [0.01; 2] };
    field.simulation.spawn_all(&mut field.world, &gravel.rocks(&field.simulation, 0).unwrap()).unwrap();
    assert!(field.run_to_rest() < 600 && field.counts().full == 200);
    // parry measures the depth of such small hulls badly, so it gets them a hundred times as large.
    let mut states: Vec<_> = field.rocks().into_iter().map(|rock| field.state(rock)).collect();
    states.iter_mut().for_each(|rock| (rock.pose.position, rock.radius) = (rock.pose.position * 100.0, 1.0));
    assert!(overlaps(&SHAPES, &states).last() < Some(&0.1));

    for (pool, mut field) in tiers(Shape::cylinder(1.0, 2.0).unwrap(), flat(), |_| ()) {
        for index in 0..20 {
            field.spawn(RockState::new(Vec3::new(index as f32 * 0.3, 0.05, 0.0), 0.01));
        }
        assert!(field.run_to_rest() < 1200, "with a pool of {pool}");
    }
}

#[test]
fn rocks_come_to_rest_at_ten_ticks_a_second() {
    let mut settings = with_pool(0);
    settings.tick_rate = 10.0;
    let mut field = Field::flat(settings.clone());
    let heap = Stack { position: Vec2::ZERO, radius: 3.0, count: 1000, radius_range: [0.3; 2] };
    field.simulation.spawn_all(&mut field.world, &heap.rocks(&field.simulation, 0).unwrap()).unwrap();
    assert!(field.run_to_rest() < 600);

    settings.gravity.down = 100.0;
    let mut field = Field::flat(settings);
    let rocks: Vec<_> = (0..20)
        .map(|index| Vec3::new(index as f32 * 5.0 - 50.0, 1.0, 0.0))
        .map(|start| (field.spawn(RockState::new(start, 0.3)), start.with_y(0.2)))
        .collect();
    assert!(field.run_to_rest() < 100);
    assert!(strayed(&field, &rocks) < 1.0, "{} m", strayed(&field, &rocks));
}

#[test]
fn a_blast_at_full_speed_and_ten_ticks_a_second_loses_no_rock() {
    let mut settings = with_pool(0);
    settings.tick_rate = 10.0;
    let mut field = Field::flat(settings).scattered(5000);
    field.simulation.blast(&mut field.world, Blast::new(Vec3::ZERO, 20_000.0, 400.0)).unwrap();
    assert_eq!(field.run(5).moving, 5000);
}

#[test]
fn a_slow_rock_far_out_moves_as_far_as_one_at_the_centre() {
    let mut settings = with_pool(0);
    (settings.tick_rate, settings.gravity.down) = (10_000.0, 0.0);
    let mut field = Field::new(settings, None);
    let cases = [(0.0, 1.0), (290.0, 0.15), (300.0, 1.0), (3000.0, 1.0)];
    let rocks = cases.map(|(x, speed)| field.throw(Vec3::X * x, Vec3::X * speed));
    field.run(2000);
    for (rock, (x, speed)) in rocks.into_iter().zip(cases) {
        assert!((field.position(rock).x - x - speed * 0.2).abs() < 5e-4, "{} from {x}", field.position(rock));
    }
}

#[test]
fn a_rock_at_the_speed_cap_reports_the_speed_that_it_moves_at() {
    let mut settings = with_pool(0);
    (settings.gravity.down, settings.gravity.mutual) = (0.0, true);
    let mut field = Field::new(settings, None);
    let mut star = RockState::new(Vec3::ZERO, 10.0);
    star.mass = Some(1e21);
    field.spawn(star);
    let rock = field.throw(Vec3::X * 1000.0, Vec3::ZERO);
    field.run(10);
    let before = field.position(rock);
    field.tick();
    let reported = field.world.query_one_mut::<(&Rock, &Velocity)>(rock).unwrap().1.linear.length();
    assert!(
        (field.position(rock).distance(before) * 60.0 - 400.0).abs() < 1.0 && (reported - 400.0).abs() < 1.0,
        "{reported}"
    );
}
