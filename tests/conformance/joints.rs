//! Each kind of joint, as an impulse joint and in a multibody.

use rockfield::{
    RockState, Stack,
    glam::{Vec2, Vec3},
    rapier3d::prelude::{
        ColliderBuilder, FixedJointBuilder, GenericJoint, MotorModel, Pose, PrismaticJointBuilder,
        RevoluteJointBuilder, RigidBodyBuilder, RigidBodyHandle, RopeJointBuilder, SharedShape, SphericalJointBuilder,
        SpringJointBuilder,
    },
};

use crate::stage::{Stage, Tier, agree, at, cuboid};

fn join(stage: &mut Stage, [first, second]: [RigidBodyHandle; 2], joint: GenericJoint, is_multibody: bool) {
    match is_multibody {
        true => _ = stage.physics.insert_multibody_joint(first, second, joint).unwrap(),
        false => _ = stage.physics.insert_impulse_joint(first, second, joint),
    }
}

/// A ball at 5 m/s hits a door of 100 kg, 1.5 m from the joint at its edge. Returns the speeds of the
/// ball and of the door's centre along the shot, and the door's spin. A rebound counts as zero: rapier's
/// impulse joints are springy enough to throw the ball back at 3 m/s.
#[track_caller]
fn struck(name: &str, joint: impl Into<GenericJoint>, is_multibody: bool) -> [f32; 3] {
    let mut joint = joint.into();
    joint.set_local_anchor2(Vec3::NEG_Z);
    agree(&format!("{name}, multibody {is_multibody}"), 0.5, |stage| {
        let post = stage.physics.insert_body(RigidBodyBuilder::fixed().translation(at(1.0, 5.0, -1.0)));
        let door = RigidBodyBuilder::dynamic().translation(at(1.0, 5.0, 0.0)).gravity_scale(0.0);
        let (door, _) = stage.physics.insert(door, cuboid(at(0.1, 1.0, 1.0)).mass(100.0).friction(0.0));
        join(stage, [post, door], joint, is_multibody);
        let ball = stage.ball(at(0.0, 5.07, 0.5), Vec3::X * 5.0);
        stage.run(14);
        let door = &stage.physics.bodies[door];
        [stage.velocity(ball).x, door.linvel().x, door.angvel().y].map(|speed| speed.max(0.0))
    })
}

#[test]
fn a_door_gives_way_along_its_free_axes() {
    for is_multibody in [false, true] {
        assert!(struck("hinge", RevoluteJointBuilder::new(Vec3::Y), is_multibody)[2] > 2.0);
        assert!(struck("ball joint", SphericalJointBuilder::new(), is_multibody)[2] > 2.0);
        assert!(struck("slider", PrismaticJointBuilder::new(Vec3::X), is_multibody)[1] > 3.0);
    }
    assert!(struck("slack rope", RopeJointBuilder::new(3.0), false)[1] > 2.0);
    assert!(struck("soft spring", SpringJointBuilder::new(0.0, 500.0, 10.0), false)[1] > 2.0);
}

#[test]
fn a_door_holds_along_its_locked_axes() {
    for is_multibody in [false, true] {
        assert!(struck("weld", FixedJointBuilder::new(), is_multibody)[0] < 0.1);
        assert!(struck("cross slider", PrismaticJointBuilder::new(Vec3::Z), is_multibody)[0] < 0.1);
    }
}

#[test]
fn limits_and_motors_hold_a_door() {
    let hinge = RevoluteJointBuilder::new(Vec3::Y).motor_model(MotorModel::ForceBased);
    for is_multibody in [false, true] {
        assert!(struck("limit", hinge.limits([-1.0, 0.05]), is_multibody)[0] < 0.5);
        assert!(struck("strong motor", hinge.motor_velocity(0.0, 1e7), is_multibody)[0] < 0.5);
        assert!(struck("weak motor", hinge.motor_velocity(0.0, 1e7).motor_max_force(200.0), is_multibody)[2] > 1.5);
    }
}

/// 400 rocks at rest.
fn heap(seed: u64) -> Vec<RockState> {
    let mut stage = Stage::with(Tier::Bodiless, |settings| settings.seed = seed);
    let stack = Stack { position: Vec2::X * 3.5, radius: 1.2, count: 400, radius_range: [0.15, 0.25] };
    let rocks = stage.simulation.spawn_all(&mut stage.world, &stack.rocks(&stage.simulation, 0).unwrap()).unwrap();
    stage.run_to_rest();
    let mut heap: Vec<_> = rocks.into_iter().map(|rock| RockState::of(&stage.world, rock).unwrap()).collect();
    heap.iter_mut().for_each(|rock| rock.id = None);
    heap
}

/// A bucket is pushed into the heap with 20 kN, and then lifted. Returns how deep it went, how high it
/// rose, and the tonnes that it holds.
fn scoop(stage: &mut Stage, heap: &[RockState], is_multibody: bool) -> Vec3 {
    let heap: Vec<_> = heap.iter().map(|&rock| (stage.spawn(rock), rock.mass.unwrap())).collect();
    let plate =
        |centre: Vec3, half: Vec3| (Pose::from_translation(centre), SharedShape::cuboid(half.x, half.y, half.z));
    let plates = vec![
        plate(Vec3::ZERO, at(0.6, 0.02, 0.8)),
        plate(at(-0.6, 0.4, 0.0), at(0.02, 0.4, 0.8)),
        plate(at(0.0, 0.4, 0.8), at(0.6, 0.4, 0.02)),
        plate(at(0.0, 0.4, -0.8), at(0.6, 0.4, 0.02)),
    ];
    let start = at(-1.0, 0.03, 0.0);
    let post = stage.physics.insert_body(RigidBodyBuilder::fixed().translation(start));
    let body = RigidBodyBuilder::dynamic().translation(start).can_sleep(false);
    let (chassis, _) = stage.physics.insert(body.clone(), cuboid(Vec3::ONE).mass(4000.0).sensor(true));
    let (bucket, _) = stage.physics.insert(body, ColliderBuilder::compound(plates).mass(500.0));
    // Each motor drives towards its limit.
    let slider = |axis, end, force| {
        let slider = PrismaticJointBuilder::new(axis).limits([0.0, end]).motor_model(MotorModel::ForceBased);
        slider.motor_velocity(1.5, 1e6).motor_max_force(force).into()
    };
    join(stage, [post, chassis], slider(Vec3::X, 6.0, 20e3), is_multibody);
    join(stage, [chassis, bucket], slider(Vec3::Y, 1e-3, 60e3), is_multibody);
    stage.run(200);
    let depth = stage.physics.bodies[bucket].translation().x;
    stage.physics.impulse_joints.remove_joints_attached_to_rigid_body(bucket);
    stage.physics.multibody_joints.remove_joints_attached_to_rigid_body(bucket);
    join(stage, [chassis, bucket], slider(Vec3::Y, 2.5, 60e3), is_multibody);
    stage.run(130);
    let height = stage.physics.bodies[bucket].translation().y;
    let aboard = heap.iter().filter(|&&(rock, _)| stage.position(rock).y > height);
    at(depth, height, aboard.map(|(_, mass)| mass / 1e3).sum())
}

/// From heap to heap, rapier's own depth has a standard deviation of 0.3 m. So this compares means.
#[test]
fn a_loader_scoops_as_much_as_in_rapier() {
    let heaps = [1, 2, 3, 4, 5, 6, 7, 8].map(heap);
    let [_, height, tonnes] = agree("loader", 0.3, |stage| {
        let scoops = (0..).zip(&heaps).map(|(index, heap)| scoop(&mut Stage::new(stage.tier), heap, index % 2 == 0));
        (scoops.sum::<Vec3>() / heaps.len() as f32).to_array()
    });
    assert!(height > 2.3 && tonnes > 0.3, "{tonnes} t at {height} m");
}
