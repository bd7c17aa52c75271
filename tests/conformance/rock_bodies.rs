//! What the caller does to a Full rock's own body, through rapier.

use rockfield::{
    BodyId, Tier as RockTier,
    glam::Vec3,
    rapier3d::prelude::{RigidBody, RigidBodyHandle},
};

use crate::stage::{Rock, Stage, Tier, at};

fn handle(stage: &Stage, rock: Rock) -> RigidBodyHandle {
    stage.bodies.handle(*stage.world.get::<&BodyId>(rock.entity).unwrap())
}

fn body(stage: &mut Stage, rock: Rock) -> &mut RigidBody {
    let handle = handle(stage, rock);
    &mut stage.physics.bodies[handle]
}

#[test]
fn an_impulse_moves_a_resting_rock_and_one_in_water() {
    for water_level in [None, Some(10.0)] {
        let [through_rapier, through_us] = [true, false].map(|is_through_rapier| {
            let mut stage = Stage::with(Tier::Full, |settings| settings.water_level = water_level);
            let rocks = [stage.resting_cube(Vec3::ZERO, 0.3), stage.cube(at(0.0, 6.0, 3.0), 0.3, Vec3::ZERO)];
            stage.run(5);
            for rock in rocks {
                let impulse = at(3.0, 3.0, 0.0) * body(&mut stage, rock).mass();
                match is_through_rapier {
                    true => body(&mut stage, rock).apply_impulse(impulse, true),
                    false => stage.simulation.apply_impulse(&mut stage.world, rock.entity, impulse).unwrap(),
                }
            }
            stage.run(10);
            rocks.map(|rock| stage.position(rock))
        });
        for (theirs, ours) in through_rapier.into_iter().zip(through_us) {
            assert!(theirs.distance(ours) < 1e-3 && theirs.x > 0.3, "{theirs} against {ours}");
        }
    }
}

#[test]
fn a_force_lasts_while_rocks_with_no_body_press_on_the_rock() {
    let mut stage = Stage::with(Tier::Mixed, |settings| settings.tiers.pool_size = 1);
    let (base, load) = (stage.resting_cube(Vec3::ZERO, 0.5), stage.resting_cube(Vec3::Y, 0.1));
    stage.run(3);
    let force = Vec3::Y * 12.0 * body(&mut stage, base).mass();
    body(&mut stage, base).add_force(force, true);
    stage.run(60);
    assert_eq!(body(&mut stage, base).user_force(), force);
    assert!(stage.position(base).y > 1.3 && stage.position(load).y > stage.position(base).y + 0.55);
}

#[test]
fn a_rock_whose_body_is_moved_goes_there_and_drops_its_load() {
    let mut stage = Stage::new(Tier::Full);
    let (base, load) = (stage.resting_cube(Vec3::ZERO, 0.5), stage.resting_cube(Vec3::Y, 0.1));
    stage.run(3);
    body(&mut stage, base).set_translation(at(5.0, 2.0, 0.0), true);
    stage.run_to_rest();
    assert!(stage.position(base).distance(at(5.0, 0.5, 0.0)) < 0.05 && stage.position(load).y < 0.11);
}

#[test]
fn a_rock_whose_body_or_collider_is_removed_gets_another() {
    for (height, is_body) in [(0.0, true), (0.0, false), (3.0, true), (3.0, false)] {
        let mut stage = Stage::new(Tier::Full);
        let rock = match height {
            0.0 => stage.resting_cube(Vec3::ZERO, 0.3),
            _ => stage.cube(Vec3::Y * height, 0.3, Vec3::ZERO),
        };
        stage.run(3);
        match is_body {
            true => _ = stage.physics.remove_body(handle(&stage, rock)),
            false => _ = stage.physics.remove_collider(stage.bodies.collider_of(rock.entity).unwrap()),
        }
        stage.run(2);
        stage.run_to_rest();
        assert_eq!(RockTier::of(&stage.world, rock.entity), Some(RockTier::Full));
        assert_eq!(body(&mut stage, rock).translation(), stage.position(rock));
        assert!(stage.physics.colliders.contains(stage.bodies.collider_of(rock.entity).unwrap()));
        assert_eq!((stage.physics.bodies.len(), stage.physics.colliders.len()), (1, 2));
        assert!((stage.position(rock).y - 0.3).abs() < 0.01);
    }
}
