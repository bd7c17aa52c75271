//! Each shape and option of `ColliderBuilder`.

use rockfield::{
    glam::{IVec3, Vec3},
    rapier3d::{
        parry::utils::Array2,
        prelude::{
            ActiveCollisionTypes, CoefficientCombineRule as Rule, ColliderBuilder, Group, InteractionGroups, Pose,
            RigidBodyBuilder, SharedShape, TriMeshFlags,
        },
    },
};

use crate::stage::{Stage, agree, at, cuboid, stages};

/// Metres above the ground.
const SHELF: Vec3 = Vec3::new(0.0, 3.0, 0.0);

fn plate() -> ColliderBuilder {
    cuboid(at(4.0, 0.1, 4.0))
}

/// A level square that faces up.
fn mesh(flags: TriMeshFlags) -> ColliderBuilder {
    let corners = vec![at(-4.0, 0.0, -3.0), at(-4.0, 0.0, 5.0), at(4.0, 0.0, 5.0), at(4.0, 0.0, -3.0)];
    ColliderBuilder::trimesh_with_flags(corners, vec![[0, 1, 2], [0, 2, 3]], flags).unwrap()
}

fn put_up(stage: &mut Stage, collider: &ColliderBuilder) {
    stage.physics.insert(RigidBodyBuilder::fixed().translation(SHELF), collider.clone());
}

/// The height of a cube of 0.6 m, three quarters of a second after it was dropped on a collider.
#[track_caller]
fn dropped_on(name: &str, collider: ColliderBuilder) -> f32 {
    agree(name, 0.04, |stage| {
        put_up(stage, &collider);
        let rock = stage.cube(SHELF + Vec3::Y * 1.2, 0.3, Vec3::ZERO);
        stage.run(45);
        [stage.position(rock).y]
    })[0]
}

#[test]
fn every_shape_is_solid() {
    let corners: Vec<_> =
        (0..8).map(|n| Vec3::from([1, 2, 4].map(|bit| if n & bit == 0 { -0.5 } else { 0.5 }))).collect();
    let cells: Vec<_> = (-2..2).flat_map(|x| (-2..2).map(move |z| IVec3::new(x, 0, z))).collect();
    let halves = [-0.25, 0.25].map(|x| (Pose::translation(x, 0.0, 0.0), SharedShape::cuboid(0.25, 0.5, 0.5)));
    let [a, b, c] = [at(-3.0, 0.0, -2.0), at(0.0, 0.0, 4.0), at(3.0, 0.0, -2.0)];
    let rails = vec![at(-2.0, 0.0, 0.2), at(2.0, 0.0, 0.2), at(2.0, 0.0, -0.2), at(-2.0, 0.0, -0.2)];
    for (name, collider) in [
        ("cuboid", plate()),
        ("round cuboid", ColliderBuilder::round_cuboid(1.0, 0.2, 1.0, 0.1)),
        ("ball", ColliderBuilder::ball(0.5)),
        ("capsule", ColliderBuilder::capsule_x(1.0, 0.5)),
        ("cylinder", ColliderBuilder::cylinder(0.5, 1.0)),
        ("round cylinder", ColliderBuilder::round_cylinder(0.4, 1.0, 0.1)),
        ("cone", ColliderBuilder::cone(0.5, 1.0).rotation(Vec3::X * std::f32::consts::PI)),
        ("hull", ColliderBuilder::convex_hull(&corners).unwrap()),
        ("round hull", ColliderBuilder::round_convex_hull(&corners, 0.05).unwrap()),
        ("compound", ColliderBuilder::compound(halves.to_vec())),
        ("triangle", ColliderBuilder::triangle(a, b, c)),
        ("polyline", ColliderBuilder::polyline(rails, None)),
        ("trimesh", mesh(TriMeshFlags::empty())),
        ("mended trimesh", mesh(TriMeshFlags::FIX_INTERNAL_EDGES)),
        ("heightfield", ColliderBuilder::heightfield(Array2::from_fn(4, 4, |_, _| 0.2), at(6.0, 1.0, 6.0))),
        ("voxels", ColliderBuilder::voxels(Vec3::splat(0.5), &cells)),
        ("half-space", ColliderBuilder::new(SharedShape::halfspace(Vec3::Y))),
        ("offset", plate().translation(Vec3::Y * 0.4)),
    ] {
        assert!(dropped_on(name, collider) > 3.25, "{name}");
    }
}

#[test]
fn a_collider_that_is_not_solid_lets_rocks_through() {
    let groups = InteractionGroups::all().with_filter(Group::NONE);
    for (name, collider) in [
        ("sensor", plate().sensor(true)),
        ("disabled", plate().enabled(false)),
        ("collision groups", plate().collision_groups(groups)),
        ("solver groups", plate().solver_groups(groups)),
    ] {
        assert!(dropped_on(name, collider) < 2.0, "{name}");
    }
}

/// rapier pairs two colliders if either asks for it, and a rock's does.
#[test]
fn a_collider_with_no_collision_types_is_still_solid() {
    assert!(dropped_on("no types", plate().active_collision_types(ActiveCollisionTypes::empty())) > 3.25);
}

/// Plain rapier holds a ball there too, and a hull 2 cm lower.
#[test]
fn a_contact_skin_holds_a_rock_at_one_height() {
    for mut stage in stages() {
        put_up(&mut stage, &plate().contact_skin(0.1));
        let rocks =
            [stage.cube(SHELF + Vec3::Y * 0.7, 0.3, Vec3::ZERO), stage.ball(SHELF + at(2.0, 0.7, 0.0), Vec3::ZERO)];
        stage.run_to_rest();
        let heights = rocks.map(|rock| stage.position(rock).y);
        assert!(heights.iter().all(|height| (height - 3.5).abs() < 0.005), "{heights:?} in {:?}", stage.tier);
    }
}

#[test]
fn a_mended_trimesh_is_solid_from_its_front_only() {
    let [plain, mended] = [TriMeshFlags::empty(), TriMeshFlags::FIX_INTERNAL_EDGES].map(|flags| {
        agree("from below", 0.3, |stage| {
            put_up(stage, &mesh(flags));
            let ball = stage.ball(SHELF - Vec3::Y, Vec3::Y * 7.0);
            stage.run(30);
            [stage.position(ball).y]
        })[0]
    });
    assert!(plain < 2.8 && mended > 3.5, "{plain} and {mended}");
}

#[test]
fn friction_combines_by_each_rule() {
    let [min, product, mean, max] = [Rule::Min, Rule::Multiply, Rule::Average, Rule::Max].map(|rule| {
        agree("friction", 0.08, |stage| {
            put_up(stage, &plate().friction(0.2).friction_combine_rule(rule));
            let rock = stage.cube(SHELF + at(-3.0, 0.4, 0.0), 0.3, Vec3::X * 3.0);
            stage.run(150);
            [stage.position(rock).x]
        })[0]
    });
    assert!(product > min && min > mean && mean > max);
}

#[test]
fn restitution_combines_by_each_rule() {
    let [min, mean, max] = [Rule::Min, Rule::Average, Rule::Max].map(|rule| {
        agree("restitution", 0.35, |stage| {
            put_up(stage, &plate().restitution(0.9).restitution_combine_rule(rule));
            let ball = stage.ball(SHELF + Vec3::Y * 0.8, Vec3::NEG_Y * 5.0);
            [(0..12).map(|_| (stage.tick(), stage.velocity(ball).y).1).fold(0.0, f32::max)]
        })[0]
    });
    assert!(min < mean && mean < max && max > 4.5);
}

#[test]
fn a_wall_that_replaces_another_collider_stops_a_fast_rock_at_once() {
    let [x] = agree("new wall", 0.6, |stage| {
        let old = stage.slab(at(-50.0, 1.0, 0.0), Vec3::ONE);
        let ball = stage.ball(at(0.0, 5.0, 0.0), Vec3::X * 60.0);
        stage.run(5);
        stage.physics.remove_collider(old);
        stage.slab(at(5.6, 5.0, 0.0), at(0.05, 3.0, 3.0));
        stage.run(3);
        [stage.position(ball).x]
    });
    assert!(x < 5.6);
}
