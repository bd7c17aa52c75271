//! The caller's fixed colliders are solid, with or without bodies to spare.

use rockfield::{
    Ground, Pour, Pouring, RockState, Scatter, Stack,
    glam::{Quat, Vec2, Vec3},
    rapier3d::{
        parry::{shape::Cuboid, utils::Array2},
        prelude::{CoefficientCombineRule, ColliderBuilder, Group, InteractionGroups, Pose, SharedShape},
    },
};

use crate::{Field, field::with_pool};

/// With an observer at `near`.
pub fn fields(near: Vec3) -> impl Iterator<Item = Field> {
    [0, 512].into_iter().map(move |pool| {
        let mut field = Field::new(with_pool(pool), Ground::flat(400.0).ok());
        field.observe(near);
        field
    })
}

/// A place and half-extents.
pub type Slab = (Pose, Vec3);

/// A floor whose top is at y = 0 and four walls, all 10 cm thick. `half` is the inside.
pub fn tub(half: Vec2, height: f32) -> Vec<Slab> {
    let at = |x, y, z| Pose::from_translation(Vec3::new(x, y, z));
    let mut slabs = vec![(at(0.0, -0.05, 0.0), Vec3::new(half.x + 0.1, 0.05, half.y + 0.1))];
    for side in [-1.0, 1.0] {
        slabs.push((at(side * (half.x + 0.05), height / 2.0, 0.0), Vec3::new(0.05, height / 2.0, half.y + 0.1)));
        slabs.push((at(0.0, height / 2.0, side * (half.y + 0.05)), Vec3::new(half.x + 0.1, height / 2.0, 0.05)));
    }
    slabs
}

pub fn compound(slabs: &[Slab]) -> ColliderBuilder {
    ColliderBuilder::compound(slabs.iter().map(|&(pose, half)| (pose, SharedShape::new(Cuboid::new(half)))).collect())
}

fn trimesh(slabs: &[Slab]) -> ColliderBuilder {
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    for &(pose, half) in slabs {
        let (corners, faces) = Cuboid::new(half).to_trimesh();
        triangles.extend(faces.iter().map(|face| face.map(|index| index + points.len() as u32)));
        points.extend(corners.iter().map(|&corner| pose.transform_point(corner)));
    }
    ColliderBuilder::trimesh(points, triangles).unwrap()
}

/// Level, 40 m a side, in triangles of 1 m.
fn mesh_floor() -> ColliderBuilder {
    let points = (0..41 * 41).map(|index| Vec3::new((index % 41 - 20) as f32, 0.0, (index / 41 - 20) as f32));
    let corners = (0..40 * 40).map(|cell| cell / 40 * 41 + cell % 40);
    let triangles = corners.flat_map(|at| [[at, at + 41, at + 1], [at + 1, at + 41, at + 42]]);
    ColliderBuilder::trimesh(points.collect(), triangles.collect()).unwrap()
}

fn build(field: &mut Field, collider: ColliderBuilder) {
    field.engine.physics.insert_collider(collider.friction(0.7), None);
}

/// Loosely stacked, from `foot` up.
pub fn stack(field: &mut Field, foot: Vec3, radius: f32, count: usize, size: f32) {
    let stack = Stack { position: Vec2::ZERO, radius, count, radius_range: [size * 0.7, size] };
    let mut rocks = stack.rocks(&field.simulation, 0).unwrap();
    rocks.iter_mut().for_each(|rock| rock.pose.position += foot);
    field.simulation.spawn_all(&mut field.world, &rocks).unwrap();
}

pub fn count(field: &Field, test: impl Fn(Vec3) -> bool) -> usize {
    field.poses().iter().filter(|pose| test(pose.position)).count()
}

#[test]
fn a_raised_hopper_holds_all_that_is_poured_into_it() {
    for mut field in fields(Vec3::X * 5.0) {
        for side in 0..4 {
            let rotation =
                Quat::from_rotation_y(side as f32 * std::f32::consts::FRAC_PI_2) * Quat::from_rotation_z(0.9);
            let pose = Pose::from_parts(Vec3::Y * 3.0 + rotation * Vec3::X * 3.5, rotation);
            build(&mut field, ColliderBuilder::cuboid(4.0, 0.05, 5.0).position(pose));
        }
        let position = Vec3::Y * 9.0;
        let pour = Pour { position, radius: 2.0, rate: 300.0, count: 1500, time: 0.0, radius_range: Some([0.15, 0.3]) };
        let mut pouring = Pouring::new(pour, Scatter::new(0), 1, 0).unwrap();
        while !pouring.is_done() {
            let rocks = pouring.next_rocks(&field.simulation, &mut field.world, |_, _| false);
            field.simulation.spawn_all(&mut field.world, &rocks).unwrap();
            field.tick();
        }
        field.run_to_rest();
        assert_eq!(count(&field, |at| at.y > 3.0), 1500);
    }
}

#[test]
fn a_pen_of_boxes_or_of_one_trimesh_holds_a_blast() {
    let panel = |index: u32| {
        let rotation = Quat::from_rotation_y(index as f32 / 40.0 * std::f32::consts::TAU);
        (Pose::from_parts(rotation * Vec3::new(8.0, 20.0, 0.0), rotation), Vec3::new(0.05, 21.0, 0.7))
    };
    let panels: Vec<Slab> = (0..40).map(panel).collect();
    let boxes = panels.iter().map(|&(pose, half)| ColliderBuilder::cuboid(half.x, half.y, half.z).position(pose));
    for pen in [boxes.collect(), vec![trimesh(&panels)]] {
        for mut field in fields(Vec3::ZERO) {
            pen.iter().for_each(|collider| build(&mut field, collider.clone()));
            stack(&mut field, Vec3::ZERO, 7.5, 2000, 0.3);
            field.run(60);
            assert_eq!(field.blast(0.0, 0.0, 12.0, 25.0), 2000);
            field.run_to_rest();
            assert_eq!(count(&field, |at| at.with_y(0.0).length() < 8.0), 2000);
        }
    }
}

#[test]
fn rocks_land_and_rest_on_a_level_of_any_shape_that_is_the_only_ground() {
    let corners: Vec<_> = Cuboid::new(Vec3::new(20.0, 0.05, 20.0)).to_trimesh().0;
    let bowl = Array2::from_fn(21, 21, |row, column| (row as f32 - 10.0).hypot(column as f32 - 10.0) * 0.3);
    let floors = [
        mesh_floor(),
        ColliderBuilder::convex_hull(&corners).unwrap(),
        compound(&tub(Vec2::splat(20.0), 1.0)),
        ColliderBuilder::heightfield(bowl, Vec3::new(40.0, 1.0, 40.0)),
    ];
    for (floor, pool) in floors.iter().flat_map(|floor| [(floor, 0), (floor, 512)]) {
        let mut field = Field::new(with_pool(pool), None);
        field.observe(Vec3::ZERO);
        build(&mut field, floor.clone());
        stack(&mut field, Vec3::Y * 10.0, 5.0, 400, 0.3);
        field.run_to_rest();
        assert_eq!(count(&field, |at| at.y > 0.0), 400, "{:?} with a pool of {pool}", floor.shape.shape_type());
    }
}

#[test]
fn a_wall_of_ten_centimetres_stops_a_volley_at_fifty_metres_a_second_from_its_first_tick() {
    let wall = [(Pose::from_translation(Vec3::new(2.6, 0.0, 0.0)), Vec3::new(0.05, 60.0, 60.0))];
    for collider in [compound(&wall), trimesh(&wall)] {
        for mut field in fields(Vec3::ZERO) {
            build(&mut field, collider.clone());
            stack(&mut field, Vec3::Y * 3.0, 2.5, 600, 0.25);
            field.rocks().into_iter().for_each(|rock| field.kick(rock, Vec3::X * 50.0));
            field.run(60);
            assert_eq!(count(&field, |at| at.x < 2.6), 600);
        }
    }
}

#[test]
fn a_rock_slides_over_seams_and_flies_past_a_corner_unhindered() {
    let tiles = (-20..20).map(|x| (Pose::from_translation(Vec3::new(x as f32, -0.5, 0.0)), Vec3::splat(0.5)));
    let slide = |floor: ColliderBuilder| {
        let mut field = Field::new(with_pool(0), Ground::flat(50.0).ok());
        let mut rock = field.simulation.seated(-15.0, 0.0, 0.4).unwrap();
        rock.pose.position.y += 5.0;
        field.engine.physics.insert_collider(
            floor.translation(Vec3::Y * 5.0).friction(0.05).friction_combine_rule(CoefficientCombineRule::Min),
            None,
        );
        let rock = field.spawn(rock.thrown(Vec3::X * 8.0));
        field.run(120);
        field.position(rock)
    };
    let smooth = slide(compound(&[(Pose::from_translation(Vec3::NEG_Y * 0.5), Vec3::new(20.0, 0.5, 1.0))]));
    for seamed in [slide(mesh_floor()), slide(compound(&tiles.collect::<Vec<_>>()))] {
        assert!(smooth.x > -1.0 && seamed.distance(smooth) < 0.15, "{seamed} for {smooth}");
    }

    let mut field = Field::flat(with_pool(0));
    build(
        &mut field,
        ColliderBuilder::cuboid(1.0, 30.0, 1.0).position(Pose::rotation(Vec3::Y * std::f32::consts::FRAC_PI_4)),
    );
    let rock = field.spawn(RockState::new(Vec3::new(-10.3, 20.0, 1.75), 0.3).thrown(Vec3::X * 50.0));
    field.run(30);
    assert_eq!(field.state(rock).velocity.unwrap().linear.with_y(0.0), Vec3::X * 50.0);
}

#[test]
fn sensors_and_colliders_of_other_groups_let_rocks_through() {
    let shelf = || ColliderBuilder::cuboid(5.0, 0.1, 5.0).translation(Vec3::Y * 3.0);
    let others = InteractionGroups::all().with_filter(!Group::GROUP_2);
    let cases =
        [(shelf(), 1), (shelf().sensor(true), 0), (shelf().collision_groups(others), 0), (shelf().enabled(false), 0)];
    for (collider, held) in cases {
        for mut field in fields(Vec3::ZERO) {
            let ours = InteractionGroups::all().with_memberships(Group::GROUP_2);
            field.engine.bodies.set_rock_groups(&mut field.engine.physics, ours);
            build(&mut field, collider.clone());
            field.throw(Vec3::Y * 5.0, Vec3::ZERO);
            field.run_to_rest();
            assert_eq!(count(&field, |at| at.y > 3.0), held);
        }
    }
}
