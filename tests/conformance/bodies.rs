//! Each option of `RigidBodyBuilder`.

use rockfield::{
    glam::Vec3,
    rapier3d::prelude::{
        CoefficientCombineRule, ColliderBuilder, LockedAxes, MassProperties, RigidBodyBuilder, SoftBodyBuilder,
    },
};

use crate::stage::{agree, at, cuboid, stages};

/// A ball at 5 m/s hits a floating box of 100 kg, off its centre. Returns the speeds of the ball and
/// of the box along the shot, and the box's spin.
#[track_caller]
fn struck(name: &str, body: RigidBodyBuilder) -> [f32; 3] {
    agree(name, 0.35, |stage| {
        let body = body.clone().translation(at(1.0, 5.0, 0.0)).gravity_scale(0.0);
        let (target, _) = stage.physics.insert(body, cuboid(at(0.2, 1.0, 1.0)).mass(100.0).friction(0.0));
        let ball = stage.ball(at(0.0, 5.05, 0.2), Vec3::X * 5.0);
        stage.run(12);
        let target = &stage.physics.bodies[target];
        [stage.velocity(ball).x, target.linvel().x, target.angvel().y]
    })
}

fn dynamic() -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic()
}

#[test]
fn a_free_body_is_knocked_away() {
    for (name, body) in [
        ("plain", dynamic()),
        ("asleep", dynamic().sleeping(true)),
        ("sleepless", dynamic().can_sleep(false)),
        ("swept", dynamic().ccd_enabled(true)),
        ("predicted", dynamic().soft_ccd_prediction(1.0)),
        ("more substeps", dynamic().additional_solver_iterations(4)),
        ("more iterations", dynamic().additional_pgs_iterations(4)),
        ("not gyroscopic", dynamic().gyroscopic_forces_enabled(false)),
        ("fast rotation", dynamic().allow_fast_rotation(true)),
        ("user data", dynamic().user_data(7)),
        ("damped", dynamic().linear_damping(1.0).angular_damping(3.0)),
        ("oncoming", dynamic().linvel(Vec3::NEG_X)),
        ("spinning", dynamic().angvel(Vec3::X * 3.0)),
    ] {
        let [ball, target, _] = struck(name, body);
        assert!(ball < 4.3 && target > 2.5, "{name}");
    }
}

#[test]
fn added_mass_and_its_centre_count() {
    assert!(struck("heavier", dynamic().additional_mass(900.0))[1] < 1.5);
    let ballast = MassProperties::new(Vec3::Z * 0.8, 300.0, Vec3::splat(50.0));
    assert!(struck("lopsided", dynamic().additional_mass_properties(ballast))[2] < -0.5);
}

#[test]
fn a_body_that_rocks_cannot_push_stops_them() {
    for (name, body) in [
        ("fixed", RigidBodyBuilder::fixed()),
        ("kinematic by position", RigidBodyBuilder::kinematic_position_based()),
        ("kinematic by velocity", RigidBodyBuilder::kinematic_velocity_based()),
        ("dominant", dynamic().dominance_group(1)),
        ("locked", dynamic().locked_axes(LockedAxes::all())),
    ] {
        let [ball, target, _] = struck(name, body);
        assert!(ball < 0.0 && target == 0.0, "{name}");
    }
}

#[test]
fn a_disabled_body_does_not_slow_a_rock() {
    assert!(struck("disabled", dynamic().enabled(false))[0] > 4.99);
}

/// Plain rapier lets the ball sink into it.
#[test]
fn a_body_of_lower_dominance_is_swept_aside() {
    for mut stage in stages() {
        let body = dynamic().dominance_group(-1).translation(at(1.0, 5.0, 0.0)).gravity_scale(0.0);
        let (target, _) = stage.physics.insert(body, cuboid(at(0.2, 1.0, 1.0)).mass(1000.0).friction(0.0));
        let ball = stage.ball(at(0.0, 5.05, 0.0), Vec3::X * 5.0);
        stage.run(12);
        let speeds = [stage.velocity(ball).x, stage.physics.bodies[target].linvel().x];
        assert!(speeds[0] > 4.99 && (5.0..5.5).contains(&speeds[1]), "{speeds:?} in {:?}", stage.tier);
    }
}

#[test]
fn locked_axes_hold() {
    assert!(struck("no rotation", dynamic().lock_rotations())[2] == 0.0);
    assert!(struck("no yaw", dynamic().enabled_rotations(true, false, true))[2].abs() < 0.1);
    assert!(struck("no translation", dynamic().lock_translations())[2] > 1.0);
    assert!(struck("sideways only", dynamic().enabled_translations(false, true, true))[1] == 0.0);
}

#[test]
fn a_ball_does_not_sink_into_a_light_shelf_with_locked_translations() {
    let [lowest] = agree("shelf", 0.03, |stage| {
        let shelf = dynamic().translation(Vec3::Y * 2.0).lock_translations();
        stage.physics.insert(shelf, cuboid(at(1.0, 0.1, 1.0)).mass(10.0));
        let ball = stage.ball(Vec3::Y * 3.0, Vec3::ZERO);
        [(0..60).fold(f32::MAX, |lowest, _| (stage.tick(), lowest.min(stage.position(ball).y)).1)]
    });
    assert!(lowest > 2.35);
}

#[test]
fn a_grenade_bounces_off_a_boulder() {
    let [farthest, boulder] = agree("grenade", 0.2, |stage| {
        let boulder = stage.resting_cube(Vec3::X * 6.0, 0.7);
        let grenade = dynamic().translation(Vec3::Y).linvel(Vec3::X * 20.0);
        let (grenade, _) = stage.physics.insert(grenade, ColliderBuilder::ball(0.05).mass(0.4));
        let x = (0..40).map(|_| (stage.tick(), stage.physics.bodies[grenade].translation().x).1).fold(0.0, f32::max);
        [x, stage.position(boulder).x]
    });
    assert!(farthest < 5.5 && boulder < 6.01);
}

#[test]
fn a_swept_shell_hits_a_resting_rock() {
    let [shell, rock] = agree("shell", 1.5, |stage| {
        let rock = stage.resting_cube(Vec3::X * 20.0, 0.4);
        let shell = dynamic().translation(Vec3::Y * 0.4).linvel(Vec3::X * 90.0).gravity_scale(0.0).ccd_enabled(true);
        let (shell, _) = stage.physics.insert(shell, ColliderBuilder::ball(0.1).mass(100.0));
        stage.run(18);
        [stage.physics.bodies[shell].linvel().x, stage.velocity(rock).x]
    });
    assert!(shell < 10.0 && rock > 4.0);
}

#[test]
fn a_force_pushes_a_light_rock_along_and_not_a_heavy_one() {
    let slippery =
        cuboid(at(0.5, 0.1, 0.5)).mass(500.0).friction(0.0).friction_combine_rule(CoefficientCombineRule::Min);
    let [light, heavy] = [0.2, 0.7].map(|half| {
        agree("force", 0.25, |stage| {
            let rock = stage.resting_cube(Vec3::X * (0.6 + half), half);
            let sledge = dynamic().translation(Vec3::Y * 0.2).locked_axes(!LockedAxes::TRANSLATION_LOCKED_X);
            let (sledge, _) = stage.physics.insert(sledge, slippery.clone());
            stage.physics.bodies[sledge].add_force(Vec3::X * 2500.0, true);
            stage.run(80);
            [stage.position(rock).x - (0.6 + half)]
        })[0]
    });
    assert!(light > 1.0 && heavy < 0.01, "{light} and {heavy}");
}

#[test]
fn a_kinematic_blade_shoves_a_resting_rock() {
    for is_by_position in [true, false] {
        let [x] = agree("blade", 0.1, |stage| {
            let rock = stage.resting_cube(Vec3::X, 0.3);
            let blade = match is_by_position {
                true => RigidBodyBuilder::kinematic_position_based(),
                false => RigidBodyBuilder::kinematic_velocity_based().linvel(Vec3::X * 1.2),
            };
            let (blade, _) = stage.physics.insert(blade.translation(Vec3::Y * 0.5), cuboid(at(0.1, 0.5, 1.0)));
            for tick in 1..=100 {
                stage.physics.bodies[blade].set_next_kinematic_translation(at(tick as f32 * 0.02, 0.5, 0.0));
                stage.tick();
            }
            [stage.position(rock).x]
        });
        assert!(x > 2.3);
    }
}

#[test]
fn a_crate_comes_to_lie_on_a_rock_sleeps_and_falls_when_that_goes() {
    let outcome = agree("crate", 0.02, |stage| {
        let rock = stage.resting_cube(Vec3::ZERO, 0.5);
        let (load, _) = stage.physics.insert(dynamic().translation(Vec3::Y * 1.5), cuboid(Vec3::splat(0.3)).mass(50.0));
        stage.run(240);
        let (height, sleeps) = (stage.physics.bodies[load].translation().y, stage.physics.bodies[load].is_sleeping());
        stage.remove(rock);
        stage.run(90);
        [height, f32::from(sleeps), stage.physics.bodies[load].translation().y]
    });
    assert!(outcome[0] > 1.28 && outcome[1] == 1.0 && outcome[2] < 0.31, "{outcome:?}");
}

#[test]
fn a_soft_body_lies_on_a_resting_rock() {
    let [lowest] = agree("cushion", 0.05, |stage| {
        stage.resting_cube(Vec3::ZERO, 0.6);
        let cushion = SoftBodyBuilder::cuboid(Vec3::Y * 1.5, Vec3::splat(0.25), 3, 3, 3).mass(10.0);
        let cushion = stage.physics.insert_soft_body(cushion);
        stage.run(120);
        [stage.physics.soft_bodies[cushion]
            .particles()
            .iter()
            .map(|particle| particle.position().y)
            .fold(9.0, f32::min)]
    });
    assert!(lowest > 1.15);
}

#[test]
fn a_cloth_catches_a_rock() {
    let [height] = agree("cloth", 0.25, |stage| {
        let cloth = SoftBodyBuilder::cloth(at(-1.0, 3.0, -1.0), Vec3::X * 0.25, Vec3::Z * 0.25, 9, 9).mass(20.0);
        stage.physics.insert_soft_body(cloth.pinned_particles((0..81).filter(|n| n % 9 % 8 == 0 || n / 9 % 8 == 0)));
        let rock = stage.sphere(Vec3::Y * 3.4, 0.15, Vec3::ZERO);
        stage.run(120);
        [stage.position(rock).y]
    });
    assert!(height > 2.0);
}
