//! Ordinary calls on the caller's two worlds, and those that are refused.

use rockfield::{Error, RockState, Scatter, Simulation, glam::Vec3};

use crate::stage::{Stage, Tier, at, stages};

fn refused<T>(result: Result<T, Error>) -> String {
    result.err().expect("it was accepted").to_string()
}

#[test]
fn a_rock_that_is_despawned_through_hecs_is_reported_once() {
    for mut stage in stages() {
        let rocks = [stage.resting_cube(Vec3::ZERO, 0.3), stage.ball(Vec3::Y * 9.0, Vec3::X * 30.0)];
        stage.run(20);
        rocks.into_iter().for_each(|rock| stage.remove(rock));
        stage.tick();
        assert_eq!(stage.simulation.report().despawned, rocks.map(|rock| rock.entity));
        stage.tick();
        assert_eq!(stage.simulation.report().despawned, []);
    }
}

#[test]
fn a_cleared_world_starts_afresh() {
    for ticks_between in [0, 1] {
        let mut stage = Stage::new(Tier::Full);
        stage.simulation.scatter(&mut stage.world, &Scatter::new(217)).unwrap();
        stage.ball(Vec3::Y * 9.0, Vec3::X);
        stage.run(5);
        stage.world.clear();
        stage.run(ticks_between);
        let mut despawned = stage.simulation.report().despawned.len();
        stage.world.spawn((rockfield::Observer::at(Vec3::ZERO),));
        stage.simulation.scatter(&mut stage.world, &Scatter::new(300)).unwrap();
        stage.tick();
        despawned += stage.simulation.report().despawned.len();
        stage.run(3);
        assert_eq!((despawned, stage.physics.bodies.len(), stage.physics.colliders.len()), (218, 300, 301));
        assert_eq!(stage.simulation.rocks_within(&stage.world, Vec3::ZERO, 300.0).len(), 300);
    }
}

#[test]
fn a_second_simulation_on_one_world_is_refused() {
    let mut stage = Stage::new(Tier::Full);
    stage.ball(Vec3::Y, Vec3::ZERO);
    let Stage { world, physics, bodies, simulation, .. } = &mut stage;
    let environment = simulation.environment().clone();
    let mut second = Simulation::new(simulation.settings().clone(), environment.ground, environment.shapes).unwrap();
    assert!(refused(second.tick(world, bodies, physics)).contains("another Simulation"));
    assert!(refused(second.spawn(world, RockState::new(Vec3::Y, 0.3))).contains("another Simulation"));
    assert!(refused(second.scatter(world, &Scatter::new(10))).contains("another Simulation"));
    stage.run_to_rest();
}

#[test]
fn a_changed_timestep_or_gravity_is_refused_until_it_is_put_back() {
    let mut stage = Stage::new(Tier::Full);
    let Stage { world, physics, bodies, simulation, .. } = &mut stage;
    physics.integration_parameters.dt /= 4.0;
    assert!(refused(simulation.tick(world, bodies, physics)).contains("tick_rate"));
    physics.integration_parameters.dt *= 4.0;
    physics.gravity /= 4.0;
    assert!(refused(simulation.tick(world, bodies, physics)).contains("gravity"));
    physics.gravity *= 4.0;
    assert!(simulation.tick(world, bodies, physics).is_ok());
}

#[test]
fn a_rock_outside_the_world_is_refused() {
    let Stage { mut world, mut simulation, .. } = Stage::new(Tier::Full);
    assert!(refused(simulation.spawn(&mut world, RockState::new(at(101.0, 5.0, 0.0), 0.3))).contains("position"));
}

#[test]
fn a_pebble_that_is_shot_between_the_halves_bounces_off_a_thin_wall() {
    for mut stage in stages() {
        stage.slab(at(0.5, 1.0, 0.0), at(0.025, 1.0, 2.0));
        let pebbles = [stage.resting_cube(Vec3::ZERO, 0.05), stage.cube(at(0.0, 1.5, 1.0), 0.05, Vec3::ZERO)];
        stage.run(3);
        let Stage { world, physics, bodies, simulation, .. } = &mut stage;
        simulation.before_physics(world, &mut bodies.within(physics)).unwrap();
        for pebble in pebbles {
            let mass = world.get::<&rockfield::Rock>(pebble.entity).unwrap().mass();
            simulation.apply_impulse(world, pebble.entity, Vec3::X * 60.0 * mass).unwrap();
        }
        physics.step();
        simulation.after_physics(world, &mut bodies.within(physics));
        stage.run(10);
        let ends = pebbles.map(|pebble| stage.position(pebble).x);
        assert!(ends.iter().all(|&x| x < 0.4 && x != 0.0), "{ends:?} in {:?}", stage.tier);
    }
}
