//! Materials, ready-made shapes and anchored props.

use rockfield::{
    Ground, Material, Pose, Rock, RockState, Scatter, Settings, Shape, ShapeId, Shapes, Tier, Velocity,
    glam::{Quat, Vec3},
    rapier3d::prelude::{ColliderBuilder, PhysicsWorld, Pose as Isometry, RigidBodyBuilder},
};

use crate::{
    Field,
    field::{SHAPES, with_pool},
};

fn of_shape(shape: u8, position: Vec3, radius: f32) -> RockState {
    let mut rock = RockState::new(position, radius);
    rock.shape = Some(ShapeId { shape, variant: 2 });
    rock
}

/// Every rock has a body if the pool has one.
fn watched(mut settings: Settings, ground: Option<Ground>, shapes: Vec<Shape>) -> Field {
    (settings.tiers.full_radius, settings.tiers.simplified_radius) = (200.0, 200.0);
    let mut field = Field::with_shapes(settings, ground, Shapes::new(shapes).unwrap());
    field.observe(Vec3::ZERO);
    field
}

#[test]
fn a_shape_and_the_ground_slide_and_bounce_by_their_own_materials_in_every_tier() {
    for pool in [0, 512] {
        let mut settings = with_pool(pool);
        settings.ground_material = Some(Material::new(1.0, 0.3, 0.5));
        let ice = Shape::cuboid(Vec3::new(2.0, 1.0, 2.0)).unwrap().made_of(Material::new(900.0, 0.1, 0.0));
        let rubber = Shape::sphere().made_of(Material::new(1100.0, 1.0, 0.9));
        let mut field = watched(settings, Ground::flat(100.0).ok(), vec![ice, rubber]);
        let block = field.spawn(of_shape(0, Vec3::Y * 0.5, 1.5).thrown(Vec3::X * 6.0));
        let ball = field.spawn(of_shape(1, Vec3::new(0.0, 5.5, 9.0), 0.5));
        assert!((field.state(block).mass.unwrap() - 3600.0).abs() < 1.0);
        field.run(70);
        let rebound = (0..200).map(|_| (field.tick(), field.position(ball).y - 0.5).1).fold(0.0, f32::max);
        assert!((rebound / (5.0 * 0.7 * 0.7) - 1.0).abs() < 0.1, "{rebound} m with a pool of {pool}");
        let slid = field.position(block).x;
        assert!((slid / (36.0 / (2.0 * 0.2 * 9.81)) - 1.0).abs() < 0.05, "{slid} m with a pool of {pool}");
    }
    assert!(Shapes::new(vec![Shape::sphere().made_of(Material::new(-1.0, 0.0, 0.0))]).is_err());
}

#[test]
fn a_crate_keeps_its_proportions_and_is_scattered_only_by_name() {
    let crate_shape = Shape::cuboid(Vec3::ONE).unwrap().unscattered();
    let shapes = vec![SHAPES.as_slice()[0].clone().unsquashed(), crate_shape.clone()];
    let mut field = watched(Settings::default(), Ground::flat(100.0).ok(), shapes).scattered(300);
    let mut named = Scatter::new(20);
    named.shapes = vec![1];
    field.simulation.scatter(&mut field.world, &named).unwrap();
    for rock in field.world.query_mut::<&Rock>() {
        assert_eq!(rock.shape().shape, u8::from(rock.id() >= 300));
        assert!(field.simulation.environment().shapes.hull(rock.shape()).squash().abs_diff_eq(Vec3::ONE, 1e-5));
    }
    named.shapes = vec![2];
    assert!(field.simulation.scatter(&mut field.world, &named).is_err());
    let mut only = watched(Settings::default(), None, vec![crate_shape]);
    assert!(only.simulation.scatter(&mut only.world, &Scatter::new(1)).is_err());
    for bad in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(Shape::cuboid(Vec3::new(1.0, bad, 1.0)).is_err() && Shape::cylinder(bad, 1.0).is_err());
        assert!(Shape::cylinder(bad, bad).is_err());
    }
}

#[test]
fn a_barrel_rolls_as_in_plain_rapier_on_the_ground_and_on_the_level() {
    const SLOPE: f32 = 0.1;
    let tilt = Quat::from_rotation_z(-SLOPE.atan());
    let start = Pose {
        position: Vec3::Y * 20.0 + tilt * Vec3::Y * 0.3,
        rotation: Quat::from_rotation_x(std::f32::consts::FRAC_PI_2),
    };
    let ramp = || {
        ColliderBuilder::cuboid(50.0, 0.5, 5.0)
            .friction(0.7)
            .position(Isometry::from_parts(Vec3::Y * 20.0 - tilt * Vec3::Y * 0.5, tilt))
    };
    let mut plain = PhysicsWorld::default();
    plain.insert_collider(ramp(), None);
    let body = RigidBodyBuilder::dynamic().pose(Isometry::from_parts(start.position, start.rotation));
    let (body, _) = plain.insert(body, ColliderBuilder::cylinder(0.4, 0.3).friction(0.7));
    (0..300).for_each(|_| plain.step());
    let expected = plain.bodies[body].translation();

    for (pool, is_level) in [(0, false), (512, false), (0, true), (512, true)] {
        let ground = Ground::from_fn(100.0, |x, _| 20.0 - x * SLOPE).ok().filter(|_| !is_level);
        let mut field = watched(with_pool(pool), ground, vec![Shape::cylinder(0.3, 0.8).unwrap()]);
        if is_level {
            field.engine.physics.insert_collider(ramp(), None);
        }
        let mut barrel = of_shape(0, Vec3::ZERO, 0.5);
        barrel.pose = start;
        let barrel = field.spawn(barrel);
        field.run(300);
        let at = field.position(barrel);
        assert!(expected.x > 7.0 && at.distance(expected) < 0.4, "{at} for {expected}, with {pool} and {is_level}");
    }
}

#[test]
fn barrels_stand_on_each_other_and_a_heap_of_them_rests() {
    let mut field = watched(with_pool(0), Ground::flat(60.0).ok(), vec![Shape::cylinder(0.3, 0.8).unwrap()]);
    let tower = [0.41, 1.23, 2.05].map(|y| field.spawn(of_shape(0, Vec3::new(20.0, y, y * 0.02), 0.5)));
    field.run_to_rest();
    assert!((field.position(tower[2]).y - 2.0).abs() < 0.02, "{}", field.position(tower[2]));
    field.engine.physics.insert_collider(
        crate::level::compound(&crate::level::tub(rockfield::glam::Vec2::splat(2.0), 6.0)).translation(Vec3::Y),
        None,
    );
    crate::level::stack(&mut field, Vec3::Y, 1.9, 80, 0.5);
    field.run_to_rest();
}

fn forest(pool: u32) -> Field {
    let shapes = [SHAPES.as_slice(), &[Shape::cylinder(0.3, 4.0).unwrap().anchored().unscattered()]].concat();
    let mut field =
        Field::with_shapes(with_pool(pool), Ground::hills(300.0, 6.0, 1).ok(), Shapes::new(shapes).unwrap());
    let mut trees = Scatter::new(2000);
    (trees.shapes, trees.radius_range, field.anchored) = (vec![8], [2.0, 2.0], vec![8]);
    field.simulation.scatter(&mut field.world, &trees).unwrap();
    field
}

#[test]
fn anchored_posts_stand_upright_never_move_and_have_bodies_only_near_an_observer() {
    let mut field = forest(512).scattered(2000);
    let (posts, before) = (field.rocks()[..2000].to_vec(), field.poses());
    assert!(
        posts
            .iter()
            .all(|&post| (field.state(post).pose.rotation * Vec3::Y).y > 0.9999 && field.clearance(post) < 0.01)
    );
    field.stand(0.0, 0.0);
    field.blast(0.0, 0.0, 40.0, 15.0);
    field.kick(posts[0], Vec3::X * 50.0);
    assert!(field.simulation.move_rock(&mut field.world, posts[0], Pose::default(), Velocity::default()).is_err());
    field.run(200);
    assert_eq!(field.poses()[..2000], before[..2000]);
    assert!((3..25).contains(&posts.iter().filter(|&&post| field.tier(post) == Tier::Full).count()));
}

#[test]
fn an_anchored_post_stops_a_boulder_and_a_marked_car_with_any_pool() {
    for pool in [0, 512] {
        let mut field = forest(pool);
        let [first, second] = [0, 1000].map(|index| field.position(field.rocks()[index]));
        let boulder = field.spawn(RockState::new(first - Vec3::X * 1.9, 1.0).thrown(Vec3::X * 20.0));
        let car =
            RigidBodyBuilder::dynamic().translation(second - Vec3::X * 1.9).linvel(Vec3::X * 20.0).lock_rotations();
        let (car, _) = field.engine.physics.insert(car, ColliderBuilder::cuboid(1.0, 0.5, 1.0).mass(2000.0));
        field.engine.bodies.set_promotes(car, true);
        field.run(15);
        assert!(field.position(boulder).x < first.x + 0.5, "with a pool of {pool}");
        assert!(field.engine.physics.bodies[car].translation().x < second.x - 1.0, "with a pool of {pool}");
    }
}

#[test]
fn a_new_friction_and_restitution_reach_rocks_and_ground_in_every_tier() {
    for mut field in crate::level::fields(Vec3::ZERO) {
        let rock = field.seat(0.0, 0.0, 0.4);
        field.run(5);
        field.simulation.set_surface(0.0, 0.8).unwrap();
        field.kick(rock, Vec3::X * 3.0);
        field.run(60);
        assert!((field.position(rock).x - 3.0).abs() < 0.05, "{}", field.position(rock));
        assert!(field.simulation.set_surface(0.5, 2.0).is_err());
    }
}
