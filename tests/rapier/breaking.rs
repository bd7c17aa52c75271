//! Rocks that break, and shapes that are added while the simulation runs.

use proptest::{prelude::*, test_runner::RngSeed};
use rockfield::{
    Break, Ground, Material, Pose, RockState, Settings, Shape, ShapeId, Shapes, Tier, Velocity,
    glam::{Mat3, Quat, Vec3},
    hecs::Entity,
    rapier3d::{
        parry::query,
        prelude::{ActiveHooks, ColliderBuilder, Pose as Isometry, SharedShape},
    },
};

use crate::{
    Field,
    field::{SHAPES, with_pool},
};

/// Metres a second.
const STRENGTH: f32 = 8.0;

fn brittle(mut settings: Settings) -> Settings {
    settings.material.breaking_speed = Some(STRENGTH);
    settings
}

/// A rock of each tier meets the same case: with a body, without one, and within a motion budget.
fn in_every_tier(case: impl Fn(Field)) {
    for (pool, budget) in [(512, 0), (0, 0), (0, 1)] {
        let mut settings = brittle(with_pool(pool));
        settings.tiers.motion_budget = budget;
        let mut field = Field::flat(settings);
        if pool > 0 {
            field.stand(0.0, 0.0);
        }
        if budget > 0 {
            // So that there is more far motion than the budget can step.
            field.spawn(RockState::new(Vec3::new(80.0, 3000.0, 80.0), 0.05));
        }
        case(field);
    }
}

fn breaks_in(field: &mut Field, ticks: usize) -> Vec<Break> {
    (0..ticks).flat_map(|_| (field.tick(), field.simulation.report().broken.clone()).1).collect()
}

#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    mass: f32,
    volume: f32,
    momentum: Vec3,
    /// Kinetic and potential.
    energy: f32,
}

fn totals(field: &Field, rocks: &[Entity]) -> Totals {
    let (mut sum, environment) = (Totals::default(), field.simulation.environment());
    for rock in rocks.iter().map(|&rock| field.state(rock)) {
        let (hull, mass) = (environment.shapes.hull(rock.shape.unwrap()), rock.mass.unwrap());
        let Velocity { linear, angular, .. } = rock.velocity.unwrap_or_default();
        let spin = rock.pose.rotation.conjugate() * angular * rock.radius;
        sum.mass += mass;
        sum.volume += hull.volume() * rock.radius.powi(3);
        sum.momentum += linear * mass;
        sum.energy += mass * (linear.length_squared() + spin.dot(hull.inertia() * spin)) / 2.0;
        sum.energy += mass * environment.gravity * rock.pose.position.y;
    }
    sum
}

/// Metres between two rocks, or negative if they overlap.
fn gap(field: &Field, first: Entity, second: Entity) -> f32 {
    let [first, second] = [first, second].map(|rock| SharedShape::convex_hull(&field.corners(rock)).unwrap());
    let contact = query::contact(&Isometry::IDENTITY, &*first, &Isometry::IDENTITY, &*second, 10.0);
    contact.unwrap().map_or(10.0, |contact| contact.dist)
}

fn all_kinds() -> Shapes {
    let props = [
        Shape::sphere(),
        Shape::cylinder(0.3, 0.9).unwrap(),
        Shape::cylinder(0.02, 2.0).unwrap(),
        Shape::cuboid(Vec3::ONE).unwrap(),
        Shape::cuboid(Vec3::new(2.0, 0.01, 1.5)).unwrap(),
        Shape::cuboid(Vec3::new(0.05, 0.02, 3.0)).unwrap(),
        Shape::convex(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z * 0.02]).unwrap(),
    ];
    Shapes::new(SHAPES.as_slice().iter().cloned().chain(props).collect()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn pieces_fill_the_hull_without_overlap_and_keep_its_mass_and_motion(
        (shape, variant) in (0..15u8, 0..4u8),
        turn in prop::array::uniform3(-3.0..3.0f32),
        linear in prop::array::uniform3(-9.0..9.0f32),
        angular in prop::array::uniform3(-9.0..9.0f32),
        point in prop::array::uniform3(-2.0..2.0f32),
        choices in prop::array::uniform5(0..8usize),
    ) {
        static KINDS: std::sync::LazyLock<Shapes> = std::sync::LazyLock::new(all_kinds);
        let mut settings = Settings::default();
        (settings.gravity.down, settings.breaking.least_radius) = (0.0, 0.01);
        let mut field = Field::with_shapes(settings, None, KINDS.clone());
        let mut whole = RockState::new(Vec3::ZERO, 3.0);
        (whole.shape, whole.pose.rotation) = (Some(ShapeId { shape, variant }), Quat::from_scaled_axis(turn.into()));
        whole.velocity = Some(Velocity { linear: linear.into(), angular: angular.into() });
        let mut rock = field.spawn(whole);

        for (generation, choice) in choices.into_iter().enumerate() {
            let (state, before) = (field.state(rock), totals(&field, &[rock]));
            let hull = KINDS.hull(state.shape.unwrap());
            let pieces = field.simulation.break_rock(&mut field.world, rock, point.into()).unwrap();
            let after = totals(&field, &pieces);
            prop_assert!((3..=8).contains(&pieces.len()) && !field.world.contains(rock));
            prop_assert!((after.mass / before.mass - 1.0).abs() < 1e-5);
            prop_assert!(after.momentum.distance(before.momentum) < 1e-4 * before.mass * 30.0);
            prop_assert!(after.energy <= before.energy * 1.0001, "{after:?} from {before:?}");
            // A round hull is cut as a polyhedron, and a leaf of the tree breaks as the piece that is most like it.
            let least_fill = if generation == 0 && (8..=10).contains(&shape) { 0.9 } else { 0.97 };
            let leeway = if state.shape.unwrap().variant >= 68 { 0.6 } else { 1e-3 };
            prop_assert!((least_fill..1.0).contains(&(after.volume / before.volume)), "{after:?} from {before:?}");

            let to_hull = Mat3::from_quat(state.pose.rotation.conjugate()) / state.radius;
            let corners = &hull.mesh().positions;
            let faces = hull.mesh().indices.as_chunks::<3>().0.iter().map(|face| face.map(|corner| corners[corner as usize]));
            for (index, &piece) in pieces.iter().enumerate() {
                prop_assert_eq!(field.state(piece).appearance, state.appearance);
                for corner in field.corners(piece).into_iter().map(|corner| to_hull * (corner - state.pose.position)) {
                    let heights = faces.clone().map(|[a, b, c]| (b - a).cross(c - a).normalize().dot(corner - a));
                    let outside = heights.reduce(f32::max).unwrap_or(corner.length() - 1.0);
                    prop_assert!(outside < leeway, "{outside}");
                }
                for &other in &pieces[..index] {
                    prop_assert!(gap(&field, piece, other) > -1e-4);
                }
            }
            rock = pieces[choice % pieces.len()];
        }
    }
}

#[test]
fn every_piece_of_every_kind_has_a_collider_and_meshes_with_fresh_faces() {
    let mut field = Field::with_shapes(with_pool(4000), None, all_kinds());
    field.retune(|tiers| (tiers.full_radius, tiers.simplified_radius, tiers.promotions_per_tick) = (500.0, 500.0, 0));
    field.observe(Vec3::ZERO);
    for id in (0..15).flat_map(|shape| (4..212).map(move |variant| ShapeId { shape, variant })) {
        let mut rock = RockState::new(Vec3::new(id.shape.into(), 0.0, id.variant.into()), 0.3);
        rock.shape = Some(id);
        field.spawn(rock);
        let mesh = field.simulation.environment().shapes.mesh(id, 0);
        assert!(
            id.is_piece() && mesh.is_fresh.len() == mesh.positions.len() && mesh.is_fresh.contains(&true),
            "{id:?}"
        );
        assert!(id.variant >= 20 || mesh.is_fresh.contains(&false), "{id:?}");
    }
    assert_eq!(field.run(2).full, 15 * 208);
}

#[test]
fn a_harder_impact_breaks_a_rock_and_a_softer_one_does_not() {
    for (speed, breaks) in [(STRENGTH * 0.8, false), (STRENGTH * 1.2, true), (60.0, true)] {
        in_every_tier(|mut field| {
            let rock = field.spawn(RockState::new(Vec3::Y * 1.3, 1.0).thrown(Vec3::NEG_Y * speed));
            field.simulation.set_tag(&mut field.world, rock, Some(7)).unwrap();
            let mass = totals(&field, &[rock]).mass;
            let broken = breaks_in(&mut field, 90);
            assert_eq!(!broken.is_empty(), breaks, "at {speed}");
            if let Some(first) = broken.first() {
                assert_eq!((first.rock, first.tag, first.pieces.len()), (rock, Some(7), 8));
                assert!(first.point.y < 0.3 && first.state.pose.position.y < 1.1, "{first:?}");
                assert!((totals(&field, &field.rocks()).mass / mass - 1.0).abs() < 1e-3);
                assert_eq!(broken.len() > 1, speed > 2.5 * STRENGTH, "pieces break again only if they are hit hard");
            }
        });
    }
}

#[test]
fn two_rocks_that_break_each_other_keep_their_momentum_and_gain_energy_in_no_tick() {
    for (pool, restitution) in [(512, 0.15), (0, 0.15), (512, 0.9), (0, 0.9)] {
        let mut settings = brittle(with_pool(pool));
        (settings.gravity.down, settings.material.restitution) = (0.0, restitution);
        let mut field = Field::new(settings, None);
        field.observe(Vec3::ZERO);
        field.spawn(RockState::new(Vec3::NEG_X * 3.0, 1.0).thrown(Vec3::X * 25.0));
        field.spawn(RockState::new(Vec3::new(1.0, 0.1, 0.0), 0.9));
        let start = totals(&field, &field.rocks());
        let mut energy = start.energy;
        for _ in 0..40 {
            field.tick();
            let now = totals(&field, &field.rocks());
            assert!(now.momentum.distance(start.momentum) < 0.02 * start.momentum.length(), "{now:?} from {start:?}");
            assert!(now.energy <= energy * 1.001, "{} after {energy}", now.energy);
            energy = now.energy;
        }
        assert!(field.rocks().len() >= 16);
    }
}

#[test]
fn a_pebble_breaks_on_a_boulder_and_leaves_it_whole() {
    in_every_tier(|mut field| {
        let boulder = field.seat(0.0, 0.0, 2.0);
        let pebble = field.spawn(RockState::new(Vec3::Y * 5.0, 0.35).thrown(Vec3::NEG_Y * 15.0));
        let broken = breaks_in(&mut field, 120);
        assert!(broken[0].rock == pebble && field.world.contains(boulder));
    });
}

#[test]
fn a_rock_breaks_on_a_collider_with_or_without_hooks_though_no_impact_is_reported() {
    for (pool, hooks) in [0, 512].into_iter().flat_map(|pool| [0, 1].map(|hooks| (pool, hooks))) {
        let mut settings = brittle(with_pool(pool));
        settings.impacts.speed = 100.0;
        let mut field = Field::flat(settings);
        field.stand(0.0, 0.0);
        let hooks = if hooks == 0 { ActiveHooks::empty() } else { ActiveHooks::MODIFY_SOLVER_CONTACTS };
        let wall = ColliderBuilder::cuboid(0.2, 9.0, 9.0).translation(Vec3::X * 4.0).active_hooks(hooks);
        field.engine.physics.insert_collider(wall, None);
        let rock = field.spawn(RockState::new(Vec3::Y * 6.0, 0.8).thrown(Vec3::X * 14.0));
        for _ in 0..25 {
            field.tick();
            assert!(field.simulation.report().impacts.is_empty());
        }
        assert!(!field.world.contains(rock), "with a pool of {pool} and {hooks:?}");
        assert!(field.poses().iter().all(|pose| pose.position.x < 3.9));
    }
}

#[test]
fn a_blast_breaks_the_rocks_that_it_throws_fast_enough_and_adds_no_more_than_it_would_to_whole_ones() {
    let blasted = |settings: Settings| {
        let mut field = Field::flat(settings);
        let rocks = [1.0, 9.0].map(|x| field.seat(x, 0.0, 0.8));
        field.blast(0.0, 0.0, 10.0, 12.0);
        field.tick();
        (rocks.map(|rock| field.world.contains(rock)), totals(&field, &field.rocks()))
    };
    let ((are_whole, broken), (_, whole)) = (blasted(brittle(Settings::default())), blasted(Settings::default()));
    assert_eq!(are_whole, [false, true]);
    assert!(broken.momentum.distance(whole.momentum) < 0.02 * whole.momentum.length());
    assert!(broken.energy <= whole.energy * 1.001, "{broken:?} against {whole:?}");
}

#[test]
fn only_the_shapes_that_have_a_strength_break_and_the_pieces_of_a_post_are_loose() {
    let post = Shape::cylinder(0.2, 2.0).unwrap().anchored().made_of(Material::default().breaking_at(5.0));
    let shapes = Shapes::new(vec![SHAPES.as_slice()[0].clone(), post.unscattered()]).unwrap();
    let mut field = Field::with_shapes(Settings::default(), Ground::flat(200.0).ok(), shapes);
    let mut standing = RockState::new(Vec3::new(2.0, 1.0, 0.0), 1.02);
    standing.shape = Some(ShapeId { shape: 1, variant: 0 });
    let (post, rock) = (field.spawn(standing), field.seat(-2.0, 0.0, 0.8));
    field.blast(0.0, 0.0, 10.0, 20.0);
    let broken = breaks_in(&mut field, 20);
    assert!(broken[0].rock == post && field.world.contains(rock));
    assert!(field.rocks()[1..].iter().all(|&piece| field.position(piece).x > 4.0));
}

#[test]
fn what_lay_on_a_broken_rock_falls_and_all_comes_to_rest() {
    for pool in [0, 512] {
        let shapes =
            Shapes::new(vec![Shape::cuboid(Vec3::new(0.4, 3.0, 0.4)).unwrap(), Shape::cuboid(Vec3::ONE).unwrap()]);
        let mut field = Field::with_shapes(with_pool(pool), Ground::flat(200.0).ok(), shapes.unwrap());
        field.stand(0.0, 0.0);
        let [pillar, load] = [(0, 1.5, 1.526), (1, 3.15, 0.26)].map(|(shape, height, radius)| {
            let mut rock = RockState::new(Vec3::Y * height, radius);
            rock.shape = Some(ShapeId { shape, variant: 0 });
            field.spawn(rock)
        });
        field.run_to_rest();
        assert!(field.position(load).y > 3.0);
        let pieces = field.simulation.break_rock(&mut field.world, pillar, Vec3::Y).unwrap();
        assert_eq!(field.simulation.report().broken[0].pieces, pieces);
        assert!(field.simulation.report().started.contains(&load));
        // The pieces fit together, and might stand.
        field.kick(pieces[pieces.len() - 1], Vec3::X * 5.0);
        field.run_to_rest();
        assert!(field.position(load).y < 2.9);
    }
}

#[test]
fn no_piece_is_under_the_least_radius() {
    let mut settings = Settings::default();
    (settings.gravity.down, settings.breaking.least_radius) = (0.0, 0.2);
    let mut field = Field::new(settings, None);
    let mut due = vec![field.spawn(RockState::new(Vec3::ZERO, 2.0))];
    let whole = totals(&field, &due);
    while let Some(rock) = due.pop() {
        let pieces = field.simulation.break_rock(&mut field.world, rock, Vec3::ZERO).unwrap();
        assert_eq!(pieces.is_empty(), field.world.contains(rock));
        due.extend(pieces);
    }
    let (rocks, radius) = (field.rocks(), |&rock: &Entity| field.state(rock).radius);
    assert!(rocks.len() > 100 && rocks.iter().map(radius).all(|radius| (0.2..0.6).contains(&radius)));
    let rubble = totals(&field, &rocks);
    assert!(
        (rubble.mass / whole.mass - 1.0).abs() < 1e-4 && rubble.volume > 0.95 * whole.volume,
        "{rubble:?} {whole:?}"
    );
}

#[test]
fn the_breaks_in_a_tick_are_bounded_and_the_hardest_come_first() {
    let mut settings = brittle(with_pool(0));
    settings.breaking.per_tick = 3;
    let mut field = Field::flat(settings);
    let rocks: Vec<Entity> = (1..=10).map(|place| field.seat(place as f32 * 4.0, 0.0, 0.8)).collect();
    field.blast(0.0, 0.0, 60.0, 20.0);
    for expected in rocks.chunks(3) {
        assert_eq!(breaks_in(&mut field, 1).iter().map(|broken| broken.rock).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_shower_of_brittle_rocks_comes_to_rest_with_the_same_bits_on_any_threads() {
    let hashes = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut field = Field::new(brittle(with_pool(32)), Ground::hills(200.0, 6.0, 1).ok());
            field.stand(0.0, 0.0);
            for place in 0..64 {
                let position = Vec3::new((place % 4) as f32, 8.0 + (place / 16) as f32, (place / 4 % 4) as f32) * 1.7;
                field.spawn(RockState::new(position, 0.7));
            }
            field.run_to_rest();
            assert!(field.rocks().len() > 300);
            field.hash()
        })
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_shape_that_is_added_is_solid_in_every_tier_up_to_the_limit() {
    in_every_tier(|mut field| {
        field.tick();
        let shape = field.simulation.add_shape(Shape::cuboid(Vec3::ONE).unwrap()).unwrap();
        let [_, upper] = [0.5, 1.55].map(|height| {
            let mut cube = RockState::new(Vec3::Y * height, 0.75f32.sqrt());
            cube.shape = Some(shape);
            field.spawn(cube)
        });
        field.run(200);
        let Pose { position, .. } = field.state(upper).pose;
        assert!(position.abs_diff_eq(Vec3::Y * 1.5, 0.02), "{position}");
        assert_eq!(field.tier(upper) == Tier::Full, field.simulation.settings().tiers.pool_size > 0);
    });

    let (mut field, sphere) = (Field::flat(Settings::default()), Shape::sphere());
    (8..64).for_each(|index| assert_eq!(field.simulation.add_shape(sphere.clone()).unwrap().shape, index));
    let refusal = field.simulation.add_shape(sphere).unwrap_err().to_string();
    assert!(refusal.contains("limit of 64") && field.simulation.environment().shapes.as_slice().len() == 64);
}

#[test]
fn a_rock_that_breaks_on_a_trampoline_gains_no_energy() {
    let mut settings = brittle(with_pool(0));
    settings.material.restitution = 0.0;
    let mut field = Field::flat(settings);
    let rule = rockfield::rapier3d::prelude::CoefficientCombineRule::Max;
    let trampoline = ColliderBuilder::cuboid(9.0, 1.0, 9.0).restitution(1.0).restitution_combine_rule(rule);
    field.engine.physics.insert_collider(trampoline, None);
    let rock = field.spawn(RockState::new(Vec3::Y * 3.0, 1.0).thrown(Vec3::NEG_Y * 20.0));
    let before = totals(&field, &[rock]).energy;
    assert!(!breaks_in(&mut field, 8).is_empty() && totals(&field, &field.rocks()).energy < before * 1.01);
}
