//! Physics hooks that let a rock pass, or carry it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use rockfield::{
    glam::Vec3,
    rapier3d::prelude::{
        ActiveHooks, ColliderHandle, ContactModificationContext, PairFilterContext, PhysicsHooks, SolverFlags,
    },
};

use crate::stage::{Stage, agree, at, cuboid};

#[derive(Clone, Copy, Debug)]
enum Effect {
    /// Metres a second along x.
    Belt(f32),
    Filtered,
    Unsolved,
    Emptied,
    OneWay,
    Ice,
}

struct Hooks {
    platform: ColliderHandle,
    effect: Effect,
    is_on: Arc<AtomicBool>,
}

impl PhysicsHooks for Hooks {
    fn filter_contact_pair(&self, _: &PairFilterContext) -> Option<SolverFlags> {
        match self.effect {
            Effect::Filtered if self.is_on.load(Relaxed) => None,
            Effect::Unsolved if self.is_on.load(Relaxed) => Some(SolverFlags::empty()),
            _ => Some(SolverFlags::default()),
        }
    }

    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let sign = if context.collider1 == self.platform { 1.0 } else { -1.0 };
        if let Effect::OneWay = self.effect {
            return context.update_as_oneway_platform(Vec3::Y * sign, 0.1);
        }
        let Some(manifold) = context.rigid_mut().filter(|_| self.is_on.load(Relaxed)) else { return };
        match self.effect {
            Effect::Belt(speed) => {
                manifold.solver_contacts.iter_mut().for_each(|point| point.tangent_velocity = Vec3::X * speed * sign)
            }
            Effect::Emptied => manifold.solver_contacts.clear(),
            Effect::Ice => *manifold.friction = 0.0,
            _ => {}
        }
    }
}

/// Its top is at 3 m. Returns its switch.
fn platform(stage: &mut Stage, effect: Effect, is_on: bool) -> Arc<AtomicBool> {
    let hooks = match effect {
        Effect::Filtered | Effect::Unsolved => ActiveHooks::FILTER_CONTACT_PAIRS,
        _ => ActiveHooks::MODIFY_SOLVER_CONTACTS,
    };
    let collider = cuboid(at(12.0, 0.1, 2.0)).translation(Vec3::Y * 2.9).active_hooks(hooks);
    let (platform, is_on) = (stage.physics.insert_collider(collider, None), Arc::new(AtomicBool::new(is_on)));
    stage.hooks = Box::new(Hooks { platform, effect, is_on: is_on.clone() });
    is_on
}

#[test]
fn a_belt_carries_rocks_that_are_dropped_or_spawned_at_rest() {
    for speed in [1.5, -1.5] {
        let carried = agree("belt", 0.25, |stage| {
            platform(stage, Effect::Belt(speed), true);
            let rocks = [stage.cube(at(0.0, 3.4, -1.0), 0.2, Vec3::ZERO), stage.resting_cube(at(0.0, 3.0, 1.0), 0.2)];
            stage.run(300);
            rocks.map(|rock| stage.position(rock).x)
        });
        assert!(carried.iter().all(|x| x / speed > 4.5), "{carried:?}");
    }
}

/// In plain rapier a rock falls asleep on these.
#[test]
fn a_belt_carries_rocks_however_slowly_and_whenever_it_starts() {
    for mut stage in crate::stage::stages() {
        let switch = platform(&mut stage, Effect::Belt(0.03), false);
        let rocks = [-1.0, 0.0, 1.0].map(|z| stage.cube(at(0.0, 3.3, z), 0.2, Vec3::ZERO));
        stage.run_to_rest();
        stage.run(70);
        switch.store(true, Relaxed);
        stage.run(300);
        let carried = rocks.map(|rock| stage.position(rock).x);
        assert!(carried.iter().all(|x| (x - 0.15).abs() < 0.015), "{carried:?} in {:?}", stage.tier);
        switch.store(false, Relaxed);
        stage.run_to_rest();
    }
}

#[test]
fn a_hook_lets_a_rock_pass_or_not() {
    for effect in [Effect::Filtered, Effect::Unsolved, Effect::Emptied] {
        for speed in [0.0, 12.0] {
            let [shut, open] = [false, true].map(|is_on| {
                agree(&format!("{effect:?} at {speed} m/s, {is_on}"), 0.06, |stage| {
                    platform(stage, effect, is_on);
                    let rock = stage.ball(Vec3::Y * 4.5, Vec3::NEG_Y * speed);
                    stage.run(150);
                    [stage.position(rock).y]
                })[0]
            });
            assert!(shut > 3.2 && open < 0.4, "{effect:?}");
        }
    }
}

#[test]
fn a_rock_that_lands_on_a_hooked_collider_is_one_impact_and_one_that_passes_is_none() {
    for (effect, expected) in [(Effect::Belt(0.3), 1), (Effect::Emptied, 0)] {
        for mut stage in crate::stage::stages().filter(|stage| stage.tier != crate::stage::Tier::Plain) {
            platform(&mut stage, effect, true);
            stage.ball(Vec3::Y * 5.0, Vec3::ZERO);
            let mut speeds = Vec::new();
            for _ in 0..90 {
                stage.run(1);
                let impacts = stage.simulation.report().impacts.iter();
                speeds.extend(impacts.filter(|impact| impact.point.y > 2.0).map(|impact| impact.speed));
            }
            let is_right = speeds.len() == expected && speeds.iter().all(|speed| (speed - 5.8).abs() < 0.5);
            assert!(is_right, "{speeds:?} with {effect:?} in {:?}", stage.tier);
        }
    }
}

/// In plain rapier sleeping bodies would hang.
#[test]
fn resting_rocks_fall_through_a_trapdoor_that_a_hook_opens() {
    for effect in [Effect::Filtered, Effect::Unsolved, Effect::Emptied] {
        for mut stage in crate::stage::stages() {
            let switch = platform(&mut stage, effect, false);
            let rocks = [-1.0, 0.0, 1.0].map(|z| stage.cube(at(0.0, 3.3, z), 0.2, Vec3::ZERO));
            stage.run_to_rest();
            stage.run(70);
            switch.store(true, Relaxed);
            stage.run(70);
            assert!(rocks.iter().all(|&rock| stage.position(rock).y < 0.5), "{effect:?} in {:?}", stage.tier);
        }
    }
}

#[test]
fn a_rock_jumps_up_through_a_one_way_platform_and_lands_on_it() {
    let [height] = agree("one way", 0.03, |stage| {
        platform(stage, Effect::OneWay, true);
        let rock = stage.ball(Vec3::Y * 1.5, Vec3::Y * 7.5);
        stage.run(150);
        [stage.position(rock).y]
    });
    assert!(height > 3.2);
}

#[test]
fn a_hook_sets_friction() {
    let [x] = agree("ice", 0.2, |stage| {
        platform(stage, Effect::Ice, true);
        let rock = stage.cube(Vec3::Y * 3.35, 0.2, Vec3::X * 3.0);
        stage.run(120);
        [stage.position(rock).x]
    });
    assert!(x > 5.9);
}
