//! Rocks are solid with any pool, near an observer and far from one.

use rockfield::{
    Ground, Pose, RockState, Settings, Shape, ShapeId, Shapes, Stack, Velocity,
    glam::{Vec2, Vec3},
    hecs::Entity,
    rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder},
};

use crate::{
    Field,
    field::{
        AWAY, SHAPES,
        heaps::{PlainRapier, Run, Tiered, Workload, overlaps},
        with_pool,
    },
};

/// A pool, and where the observer is.
const TIERS: [(u32, Vec3); 4] = [(512, AWAY), (0, Vec3::ZERO), (64, Vec3::ZERO), (512, Vec3::ZERO)];

fn fields() -> impl Iterator<Item = Field> {
    TIERS.into_iter().map(|(pool, observer)| {
        let mut field = Field::flat(with_pool(pool));
        field.observe(observer);
        field
    })
}

fn states(field: &Field) -> Vec<RockState> {
    field.rocks().into_iter().map(|rock| field.state(rock)).collect()
}

/// 1,500 rocks at rest.
fn heap() -> &'static [RockState] {
    static HEAP: std::sync::LazyLock<Vec<RockState>> = std::sync::LazyLock::new(|| {
        let mut field = Field::flat(with_pool(0));
        let stack = Stack { position: Vec2::ZERO, radius: 3.2, count: 1500, radius_range: [0.3, 0.3] };
        field.simulation.spawn_all(&mut field.world, &stack.rocks(&field.simulation, 0).unwrap()).unwrap();
        assert!(field.run_to_rest() < 900);
        states(&field)
    });
    &HEAP
}

fn heaps() -> impl Iterator<Item = Field> {
    fields().map(|mut field| {
        field.simulation.spawn_all(&mut field.world, heap()).unwrap();
        field.run(10);
        field
    })
}

/// How many of the rocks that are left have moved further than `distance` from the heap's.
fn moved(field: &Field, distance: f32) -> usize {
    let has_moved =
        |rock: &&RockState| heap()[rock.id.unwrap() as usize].pose.position.distance(rock.pose.position) > distance;
    states(field).iter().filter(has_moved).count()
}

/// The rocks on the ground, furthest along +x first.
fn toe(field: &Field) -> Vec<Entity> {
    let mut rocks = field.rocks();
    rocks.retain(|&rock| field.position(rock).y < 0.6 && field.position(rock).length() < 4.5);
    rocks.sort_by(|&a, &b| field.position(b).x.total_cmp(&field.position(a).x));
    rocks
}

#[test]
fn a_falling_stack_makes_plain_rapiers_heap_also_across_the_full_radius() {
    let workload =
        Workload::stacked("", Stack { position: Vec2::ZERO, radius: 3.5, count: 900, radius_range: [0.3, 0.3] }, 600);
    let reference = workload.play(&mut PlainRapier::new(&workload.empty));
    for (pool, observer) in [(0, None), (64, Some(Vec3::ZERO)), (512, Some(Vec3::X * 13.0))] {
        let mut run = Tiered::new(&workload.empty, pool, observer);
        let heap = workload.play(&mut run);
        assert!(heap.matches(&reference) && run.moving() == 0, "{heap:?} with a pool of {pool}, against {reference:?}");
    }
}

#[test]
fn taking_one_rock_from_a_heap_disturbs_few() {
    for mut field in heaps() {
        let mut most = 0;
        for place in [0, 25, 50] {
            let (rock, before) = (toe(&field)[place], moved(&field, 0.3));
            field.simulation.despawn(&mut field.world, rock).unwrap();
            let mut woken = std::collections::HashSet::new();
            while field.tick().moving > 0 {
                woken.extend(field.simulation.report().moved.iter().copied());
            }
            let fallen = moved(&field, 0.3) - before;
            assert!(woken.len() <= 50 && fallen <= 20, "{} woke, {fallen} moved", woken.len());
            most = most.max(woken.len());
        }
        assert!(most > 0, "none of them bore a rock");
    }
}

#[test]
fn a_walk_round_a_finished_heap_wakes_none() {
    for mut field in heaps() {
        for step in 0..120 {
            let place = Vec2::from_angle(step as f32 * 0.06) * 14.0;
            field.stand(place.x, place.y);
            assert_eq!(field.tick().moving, 0);
        }
        assert_eq!(moved(&field, 0.0), 0);
    }
}

#[test]
fn a_face_that_is_dug_under_slumps_and_leaves_no_overhang() {
    for mut field in heaps() {
        toe(&field)[..200].iter().for_each(|&rock| field.simulation.despawn(&mut field.world, rock).unwrap());
        field.run_to_rest();
        assert!(moved(&field, 0.3) > 100);
        // An overhang would fall once nothing is held in place.
        let before = field.poses();
        field.simulation.wake_in_box(&mut field.world, Vec3::splat(-20.0), Vec3::splat(20.0)).unwrap();
        field.run_to_rest();
        let fallen = before.iter().zip(field.poses()).filter(|(was, is)| was.position.y - is.position.y > 0.3).count();
        assert!(fallen <= 5, "{fallen} rocks were hanging");
    }
}

#[test]
fn a_slow_push_into_a_heap_moves_rocks_and_passes_through_none() {
    for mut field in heaps() {
        let body = RigidBodyBuilder::dynamic().translation(Vec3::new(-7.0, 1.5, 0.0)).lock_rotations().can_sleep(false);
        let (player, _) = field.engine.physics.insert(body, ColliderBuilder::ball(1.5).mass(120_000.0).friction(0.0));
        field.engine.bodies.set_promotes(player, true);
        for rock in field.simulation.rocks_within(&field.world, Vec3::new(-7.0, 1.5, 0.0), 1.85) {
            field.simulation.despawn(&mut field.world, rock).unwrap();
        }
        for _ in 0..500 {
            let body = &mut field.engine.physics.bodies[player];
            body.set_linvel(body.linvel().with_x(0.2).with_z(0.0), true);
            field.tick();
        }
        let centre = field.engine.physics.bodies[player].translation();
        // Unhindered, it would reach -5.33.
        assert!(centre.x > -6.2 && moved(&field, 0.1) > 5, "it is at {centre}, and moved {}", moved(&field, 0.1));
        let corners =
            field.simulation.rocks_within(&field.world, centre, 2.0).into_iter().flat_map(|rock| field.corners(rock));
        let depth = corners.map(|corner| 1.5 - corner.distance(centre)).fold(0.0, f32::max);
        // rapier's contacts are soft under 120 tonnes: in plain rapier this is 6 to 10 cm.
        assert!(depth < 0.08, "{depth} m deep with {:?}", field.counts());
    }
}

#[test]
fn a_boulder_lies_on_a_bed_of_pebbles_and_kicks_none() {
    let pit = Ground::from_fn(40.0, |x, z| ((x.abs().max(z.abs()) - 2.0) * 1.5).clamp(0.0, 3.0)).ok();
    let mut field = Field::new(with_pool(0), pit.clone());
    let bed = Stack { position: Vec2::ZERO, radius: 2.0, count: 2000, radius_range: [0.15, 0.15] };
    field.simulation.spawn_all(&mut field.world, &bed.rocks(&field.simulation, 0).unwrap()).unwrap();
    field.run_to_rest();
    let (bed, top) = (states(&field), field.poses().iter().map(|pose| pose.position.y).fold(0.0, f32::max));
    for pool in [0, 64, 512] {
        let mut field = Field::new(with_pool(pool), pit.clone());
        field.observe(Vec3::Y * top);
        field.simulation.spawn_all(&mut field.world, &bed).unwrap();
        let boulder = field.spawn(RockState::new(Vec3::Y * (top + 1.6), 1.6));
        for _ in 0..240 {
            field.tick();
            let fastest = field.world.query_mut::<&Velocity>().into_iter().map(|velocity| velocity.linear.length());
            assert!(fastest.fold(0.0, f32::max) < 6.0, "a pebble was kicked, with a pool of {pool}");
        }
        // In plain rapier its centre ends at 1.59 m.
        assert!(field.position(boulder).y > 1.45, "it is at {} with a pool of {pool}", field.position(boulder));
    }
}

/// Joules.
fn energy(field: &Field) -> f64 {
    let of = |rock: &RockState| {
        let Velocity { linear, angular } = rock.velocity.unwrap_or_default();
        let spin = rock.pose.rotation.conjugate() * angular * rock.radius;
        let turning = spin.dot(SHAPES.hull(rock.shape.unwrap()).inertia() * spin);
        f64::from(rock.mass.unwrap())
            * f64::from(0.5 * (linear.length_squared() + turning) + 9.81 * rock.pose.position.y)
    };
    states(field).iter().map(of).sum()
}

#[test]
fn no_contact_adds_energy_and_no_rock_is_kicked() {
    for (pool, observer) in TIERS {
        let mut field = Field::new(with_pool(pool), Ground::flat(50.0).ok()).scattered(2000);
        field.observe(observer);
        field.blast(0.0, 0.0, 15.0, 10.0);
        let (mut least, mut fastest) = (energy(&field), f32::MAX);
        while field.tick().moving > 0 {
            assert!(energy(&field) < least * 1.002, "it rose from {least} J at tick {}", field.simulation.ticks());
            least = least.min(energy(&field));
            let speeds = field.world.query_mut::<(&Velocity, &rockfield::Rock)>().into_iter();
            let now = speeds
                .map(|(velocity, rock)| velocity.linear.length() + velocity.angular.length() * rock.radius())
                .fold(0.0, f32::max);
            assert!(now < fastest * 3.0 + 1.0, "the fastest went from {fastest} to {now} m/s");
            fastest = now;
        }
    }
}

#[test]
fn three_hundred_rocks_at_one_point_part_gently() {
    for mut field in fields() {
        field.simulation.spawn_all(&mut field.world, &[RockState::new(Vec3::Y * 2.0, 0.3); 300]).unwrap();
        for _ in 0..300 {
            field.tick();
            // Falling is not being thrown.
            let speed = |Velocity { linear, .. }: Velocity| linear.with_y(linear.y.max(0.0)).length();
            let is_thrown = |(pose, velocity): (&Pose, &Velocity)| pose.position.y > 3.0 || speed(*velocity) > 8.0;
            assert!(!field.world.query_mut::<(&Pose, &Velocity)>().into_iter().any(is_thrown), "a rock was thrown");
        }
        field.run_to_rest();
        assert!(overlaps(&SHAPES, &states(&field)).last() < Some(&0.03));
    }
}

#[test]
fn a_fast_rock_hits_a_row_and_passes_a_rock_that_it_only_nears() {
    for mut field in fields() {
        let row = [0.0, 1.05, 2.1].map(|x| field.seat(x, 0.0, 0.5));
        let bystander = field.seat(-5.0, 0.85, 0.5);
        let before = field.state(bystander);
        let bullet = field.spawn(RockState::new(Vec3::new(-9.3, 0.36, 0.0), 0.3).thrown(Vec3::X * 100.0));
        field.run(8);
        let speed = |rock| field.state(rock).velocity.unwrap_or_default().linear.x;
        assert!(speed(bullet) < 60.0 && row.into_iter().map(speed).sum::<f32>() > 5.0, "{:?}", row.map(speed));
        assert_eq!(field.state(bystander), before);
    }
}

fn balls(settings: Settings, ground: Option<Ground>) -> Field {
    Field::with_shapes(settings, ground, Shapes::new(vec![Shape::sphere()]).unwrap())
}

#[test]
fn nothing_hangs_under_a_weak_pull_or_with_a_great_mass() {
    // Gravity, the water's level, the density, and the seconds that a fall of 7.5 m takes.
    let cases = [
        (0.1, None, 2600.0, 12.2),
        (0.05, None, 2600.0, 17.3),
        (9.81, Some(20.0), 1050.0, 25.0),
        (9.81, None, 1e9, 1.24),
    ];
    for ((pool, observer), (gravity, water, density, seconds)) in
        TIERS.into_iter().flat_map(|tiers| cases.map(|case| (tiers, case)))
    {
        let mut settings = with_pool(pool);
        (settings.gravity.down, settings.water_level, settings.material.density) = (gravity, water, density);
        let mut field = balls(settings, Ground::flat(50.0).ok());
        field.observe(observer);
        for x in [0.0, 0.99, 5.0] {
            let mut ball = RockState::new(Vec3::new(x, 8.0, 0.0), 0.5);
            ball.mass = (density == 1e9).then_some(1e20);
            field.spawn(ball);
        }
        field.run((seconds * 1.1 * 60.0) as usize);
        assert!(field.poses().iter().all(|pose| pose.position.y < 0.8), "{:?} at {gravity}, {density}", field.poses());
        field.run_to_rest();
    }
}

#[test]
fn a_blast_far_away_changes_no_collision() {
    let [calm, blasted] = [0.0, 20.0].map(|radius| {
        let mut field = Field::flat(Settings::default());
        let pair = [-1.0, 1.0].map(|side| field.throw(Vec3::new(70.0 + 3.0 * side, 3.0, 70.0), Vec3::X * -8.0 * side));
        field = field.scattered(11_000);
        field.blast(-70.0, -70.0, radius, 10.0);
        field.run(40);
        pair.map(|rock| field.state(rock))
    });
    assert!(calm == blasted && calm[0].pose.position.x < calm[1].pose.position.x);
}

#[test]
fn a_floating_rock_rests_and_moves_on_when_it_is_nudged() {
    for (pool, observer) in TIERS {
        let mut settings = with_pool(pool);
        (settings.water_level, settings.material.density) = (Some(5.0), 500.0);
        let mut field = Field::flat(settings);
        field.observe(observer);
        let floater = field.throw(Vec3::Y * 8.0, Vec3::ZERO);
        field.run_to_rest();
        let at = field.position(floater);
        assert!((at.y - 5.0).abs() < 0.02);
        field.throw(at - Vec3::X * 0.85, Vec3::X * 1.5);
        field.run_to_rest();
        assert!(field.position(floater).distance(at) > 0.02);
    }
}

#[test]
fn still_rocks_in_open_space_rest_and_pass_on_the_gentlest_touch() {
    let mut settings = Settings::default();
    settings.gravity.down = 0.0;
    let mut field = balls(settings, None).scattered(2000);
    assert_eq!(field.tick().moving, 0);
    let target = field.throw(Vec3::X * 400.0, Vec3::ZERO);
    assert!(field.run_to_rest() < 30);
    field.throw(Vec3::X * 399.1, Vec3::X * 0.05);
    field.run(200);
    assert!(field.state(target).velocity.is_some_and(|velocity| velocity.linear.x > 0.02));
}

#[test]
fn a_pebble_rests_on_a_rock_of_a_hundred_metres() {
    for (pool, observer) in TIERS {
        let mut giant =
            Field::new(Settings::default(), Ground::flat(400.0).ok()).simulation.seated(0.0, 0.0, 100.0).unwrap();
        let (mut shapes, ShapeId { shape, variant }) = (SHAPES.as_slice().to_vec(), giant.shape.unwrap());
        giant.shape = Some(ShapeId { shape: shapes.len() as u8, variant });
        shapes.push(shapes[usize::from(shape)].clone().anchored());
        let mut field = Field::with_shapes(with_pool(pool), Ground::flat(400.0).ok(), Shapes::new(shapes).unwrap());
        // On its side, so that some face is up: the one that it lay on.
        giant.pose = Pose {
            rotation: rockfield::glam::Quat::from_rotation_x(std::f32::consts::PI) * giant.pose.rotation,
            ..giant.pose
        };
        giant.pose.position.y = 99.0;
        field.spawn(giant);
        field.anchored.push(giant.shape.unwrap().shape);
        let top = field.simulation.cast_ray(&field.world, Vec3::Y * 300.0, Vec3::NEG_Y, 300.0).unwrap().unwrap().point;
        field.observe(observer + top);
        let mut pebble = RockState::new(top + Vec3::Y, 0.05);
        pebble.shape = Some(ShapeId { shape: 0, variant: 2 });
        let pebble = field.spawn(pebble);
        field.run_to_rest();
        assert!((0.01..0.06).contains(&(field.position(pebble).y - top.y)), "{} on {top}", field.position(pebble));
    }
}
