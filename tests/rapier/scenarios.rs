//! Random worlds with random histories, held to the tier rules on every tick.
//!
//! `SCENARIOS=2000` runs that many, and `SCENARIOS=1234..1235` one of them again.

use std::{ops::Range, panic::catch_unwind};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use rockfield::{
    Crater, Ground, Pose, RockState, Scatter, Settings, Shape, ShapeId, Shapes, TierSettings, Velocity,
    glam::{Quat, Vec2, Vec3, Vec3Swizzles},
    hecs::Entity,
    rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder, RigidBodyHandle, RigidBodyType},
};

use crate::{Field, field::SHAPES};

const TICKS: usize = 300;
/// A plank's size, in the sides of the cubes that it is built with.
const PLANK: Vec3 = Vec3::new(5.0, 0.3, 1.0);

struct Scenario {
    random: Pcg64Mcg,
    field: Field,
    /// Metres a side.
    size: f32,
    radii: [f32; 2],
    player: Option<RigidBodyHandle>,
    props: Vec<RigidBodyHandle>,
    /// What stacks were built of.
    pieces: Vec<Entity>,
}

fn pick<T: Copy>(random: &mut Pcg64Mcg, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

fn random_tiers(random: &mut Pcg64Mcg) -> TierSettings {
    let mut tiers = TierSettings::default();
    tiers.full_radius = pick(random, &[0.0, 5.0, 12.0, 200.0]);
    tiers.simplified_radius = tiers.full_radius + random.random_range(0.0..30.0);
    tiers.hysteresis = random.random_range(0.0..5.0);
    tiers.pool_size = pick(random, &[0, 1, 8, 64, 512]);
    tiers.promotions_per_tick = pick(random, &[0, 2, 64]);
    tiers.wakes_per_tick = pick(random, &[0, 16, 1024]);
    tiers.motion_budget = pick(random, &[0, 0, 1, 6, 30]);
    tiers
}

fn random_settings(random: &mut Pcg64Mcg) -> Settings {
    let mut settings = Settings::default();
    settings.seed = random.random_range(0..1000);
    settings.tick_rate = pick(random, &[20.0, 30.0, 60.0, 60.0, 144.0]);
    settings.tiers = random_tiers(random);
    settings.gravity.down = pick(random, &[0.0, 0.1, 1.6, 9.81, 9.81, 9.81, 30.0]);
    (settings.gravity.mutual, settings.gravity.constant) = (random.random_bool(0.05), 1e-4);
    settings.water_level = random.random_bool(0.3).then(|| random.random_range(0.0..10.0));
    settings.material.density = pick(random, &[500.0, 1050.0, 2600.0, 2600.0]);
    settings.material.friction = pick(random, &[0.0, 0.3, 0.7, 0.7, 2.0]);
    settings.material.restitution = pick(random, &[0.0, 0.15, 0.15, 0.8]);
    settings
}

fn random_ground(random: &mut Pcg64Mcg, size: f32) -> Option<Ground> {
    let (slope, seed) = (random.random_range(0.1..1.2), random.random_range(0..1000));
    let ground = match random.random_range(0..8) {
        0 => return None,
        1 => Ground::flat(size),
        2 => Ground::from_fn(size, |x, _| x.abs() * slope),
        3 => Ground::from_fn(size, |x, z| (x + size) * slope + (z * 0.3).sin() * (x * 0.2).cos()),
        _ => Ground::hills_with_cells(size, pick(random, &[0.5, 2.0, 2.0]), size * slope * 0.2, seed),
    };
    Some(ground.unwrap())
}

impl Scenario {
    fn new(seed: u64) -> Self {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let size = pick(&mut random, &[24.0, 60.0, 200.0]);
        let [cube, plank] = [Vec3::ONE, PLANK].map(|size| Shape::cuboid(size).unwrap().unscattered());
        let own = [Shape::sphere(), cube, plank];
        let shapes = Shapes::new([SHAPES.as_slice(), &own].concat()).unwrap();
        let mut settings = random_settings(&mut random);
        (settings.material.breaking_speed, settings.breaking.per_tick) = ((seed % 5 == 4).then_some(6.0), 1);
        let mut field = Field::with_shapes(settings, random_ground(&mut random, size), shapes);

        let radii = pick(&mut random, &[[0.15, 1.6], [0.15, 1.6], [0.03, 0.3], [0.5, 6.0]]);
        let room = (size / radii[1]).powi(2) as usize / 2;
        let mut scatter = Scatter::new(pick(&mut random, &[0, 0, 30, 300]).min(room));
        (scatter.radius_range, scatter.cube_size) = (radii, size);
        field.simulation.scatter(&mut field.world, &scatter).unwrap();

        let start = field.simulation.ground_point(0.0, 0.0) + Vec3::Y * 1.6;
        let body = pick(&mut random, &[None, None, Some(true), Some(false)]).map(|is_dynamic| match is_dynamic {
            true => RigidBodyBuilder::dynamic().lock_rotations(),
            false => RigidBodyBuilder::kinematic_velocity_based(),
        });
        let ball = ColliderBuilder::ball(1.5).mass(1e5);
        let player = body.map(|body| field.engine.physics.insert(body.translation(start), ball).0);
        if let Some(player) = player {
            field.engine.bodies.set_promotes(player, random.random());
        }
        field.observe(start);
        let mut scenario = Self { random, field, size, radii, player, props: Vec::new(), pieces: Vec::new() };
        (0..pick(&mut scenario.random, &[0, 0, 3, 20])).for_each(|_| scenario.add_prop());
        (0..pick(&mut scenario.random, &[0, 0, 1, 3])).for_each(|_| scenario.add_shelf());
        (0..pick(&mut scenario.random, &[0, 1, 3])).for_each(|_| scenario.add_stack());
        scenario
    }

    /// A wall, a blade or a crate, which may be inside rocks.
    fn add_prop(&mut self) {
        let (place, velocity, random) = (self.anywhere(), self.velocity().clamp_length_max(5.0), &mut self.random);
        let [x, y, z] = [(); 3].map(|()| pick(random, &[0.05, 0.5, 3.0]));
        let collider = match random.random_range(0..3) {
            0 => ColliderBuilder::capsule_y(y, x),
            _ => ColliderBuilder::cuboid(x, y, z),
        };
        let body = match random.random_range(0..4) {
            0 => RigidBodyBuilder::kinematic_velocity_based().linvel(velocity.with_y(0.0)),
            1 => RigidBodyBuilder::dynamic().linvel(velocity),
            _ => RigidBodyBuilder::fixed(),
        };
        let turn = Vec3::from([(); 3].map(|()| random.random_range(-0.6..0.6)));
        let body = body.translation(place + Vec3::Y * y).rotation(turn);
        let (prop, _) = self.field.engine.physics.insert(body, collider.density(800.0));
        self.field.engine.bodies.set_promotes(prop, random.random());
        self.props.push(prop);
    }

    /// Takes a prop away from under its rocks, in one of the ways that rapier has.
    fn change_prop(&mut self) {
        let (place, index) = (self.anywhere(), self.random.random_range(0..self.props.len()));
        let (physics, prop) = (&mut self.field.engine.physics, self.props[index]);
        let collider = physics.bodies[prop].colliders()[0];
        match self.random.random_range(0..6) {
            0 | 1 => _ = physics.remove_body(self.props.swap_remove(index)),
            2 | 3 => physics.bodies[prop].set_translation(place + Vec3::Y * self.random.random_range(0.0..4.0), true),
            4 => physics.colliders[collider].set_enabled(false),
            _ => physics.colliders[collider].set_sensor(true),
        }
    }

    /// Drops rocks on a shelf, so that later changes to the props have something to let fall.
    fn add_shelf(&mut self) {
        let (place, half) = (self.anywhere() + Vec3::Y * 3.0, 4.0 * self.radii[1]);
        let body = pick(&mut self.random, &[RigidBodyType::Fixed, RigidBodyType::KinematicPositionBased]);
        let body = RigidBodyBuilder::new(body).translation(place);
        self.props.push(self.field.engine.physics.insert(body, ColliderBuilder::cuboid(half, 0.1, half)).0);
        self.spawn_at(place + Vec3::new(-1.5, 1.0, -1.5) * self.radii[1], Vec3::ZERO);
    }

    /// Cubes and planks on a plinth, each a little to one side of the last.
    fn add_stack(&mut self) {
        let (side, mut foot) = (self.radii[1].min(1.0), (self.anywhere() * 0.5).with_y(0.0));
        foot.y = self.field.simulation.ground_point(foot.x, foot.z).y + 4.0 * side;
        let plinth = RigidBodyBuilder::fixed().translation(foot - Vec3::Y * side);
        self.props.push(self.field.engine.physics.insert(plinth, ColliderBuilder::cuboid(side, side, side)).0);
        for _ in 0..self.random.random_range(2..8) {
            let (shape, size) = pick(&mut self.random, &[(9, Vec3::ONE), (9, Vec3::ONE), (10, PLANK)]);
            foot.x += self.random.random_range(-0.3..0.3) * side;
            self.add_piece(shape, size * side, foot);
            foot.y += size.y * side;
        }
    }

    fn add_piece(&mut self, shape: u8, size: Vec3, foot: Vec3) {
        let mut piece = RockState::new(foot + Vec3::Y * size.y / 2.0, size.length() / 2.0);
        (piece.shape, piece.pose.rotation) = (Some(ShapeId { shape, variant: 0 }), Quat::IDENTITY);
        // One that would lie beyond the world's edge is refused.
        self.pieces.extend(self.field.simulation.spawn(&mut self.field.world, piece));
    }

    /// Takes a piece out of a stack, or sets a cube down above one.
    fn change_stack(&mut self) {
        let piece = pick(&mut self.random, &self.pieces);
        let Ok(RockState { pose, radius, .. }) = RockState::of(&self.field.world, piece) else { return };
        let above = pose.position + Vec3::new(self.random.random_range(-0.8..0.8), 8.0, 0.0) * radius;
        match self.random.random_range(0..3) {
            0 => self.field.simulation.despawn(&mut self.field.world, piece).unwrap(),
            1 => self.field.world.despawn(piece).unwrap(),
            _ => {
                let hit = self.field.simulation.cast_ray(&self.field.world, above, Vec3::NEG_Y, 100.0).unwrap();
                hit.into_iter().for_each(|hit| self.add_piece(9, Vec3::splat(self.radii[1].min(1.0)), hit.point));
            }
        }
    }

    fn anywhere(&mut self) -> Vec3 {
        let [x, z] = [(); 2].map(|()| self.random.random_range(-0.5..0.5) * self.size);
        self.field.simulation.ground_point(x, z)
    }

    fn velocity(&mut self) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.random.random_range(-1.0..1.0)))
            * pick(&mut self.random, &[0.0, 3.0, 10.0, 100.0])
    }

    /// Drops some rocks near one place, and perhaps inside each other.
    fn spawn(&mut self) {
        let (above, velocity) = (self.anywhere() + Vec3::Y * self.random.random_range(0.0..15.0), self.velocity());
        self.spawn_at(above, velocity);
    }

    fn spawn_at(&mut self, above: Vec3, velocity: Vec3) {
        let ground = self.field.simulation.environment().ground.as_ref();
        let edge = Vec3::splat(ground.map_or(f32::MAX, |ground| ground.size() / 2.0)).with_y(f32::MAX);
        for _ in 0..pick(&mut self.random, &[1, 1, 4, 20]) {
            let offset = Vec3::from([(); 3].map(|()| self.random.random_range(0.0..3.0 * self.radii[1])));
            let radius = self.radii[0] + (self.radii[1] - self.radii[0]) * self.random.random::<f32>().powi(2);
            let mut rock = RockState::new((above + offset).clamp(-edge, edge), radius).thrown(velocity);
            rock.shape = self.random.random_bool(0.15).then_some(ShapeId { shape: 8, variant: 0 });
            self.field.spawn(rock);
        }
    }

    fn event(&mut self) {
        let (place, velocity, rocks) = (self.anywhere(), self.velocity(), self.field.rocks());
        let rock = (!rocks.is_empty()).then(|| pick(&mut self.random, &rocks));
        let Self { field, random, .. } = self;
        match (random.random_range(0..17), rock) {
            (0, _) => drop(field.blast(place.x, place.z, random.random_range(1.0..30.0), velocity.length())),
            (1, _) => field.observe(place),
            (2, _) => field.retune(|tiers| *tiers = random_tiers(random)),
            (3, Some(rock)) => field.kick(rock, velocity),
            (4, Some(rock)) => field.simulation.despawn(&mut field.world, rock).unwrap(),
            (5, Some(rock)) => field.world.despawn(rock).unwrap(),
            (6, Some(rock)) => {
                let hand = Pose::at(place + Vec3::Y * 8.0);
                field.simulation.move_rock(&mut field.world, rock, hand, Velocity::linear(velocity)).unwrap();
            }
            (7, _) if field.simulation.environment().ground.is_some() => {
                let crater = Crater::new(place.xz(), random.random_range(1.0..15.0), random.random_range(-4.0..4.0));
                field.simulation.dig(&mut field.world, crater).unwrap();
            }
            (8 | 9, _) if !self.props.is_empty() => self.change_prop(),
            (10, _) => self.add_prop(),
            (11, _) => self.add_stack(),
            (12..15, _) if !self.pieces.is_empty() => self.change_stack(),
            _ => self.spawn(),
        }
    }

    fn play(mut self) {
        self.spawn();
        let (eventfulness, speed) = (pick(&mut self.random, &[0.0, 0.02, 0.1]), self.random.random_range(0.2..14.0));
        for tick in 0..TICKS {
            if self.random.random_bool(eventfulness) {
                self.event();
            }
            if let Some(player) = self.player {
                let (body, heading) =
                    (&mut self.field.engine.physics.bodies[player], Vec2::from_angle(tick as f32 * 0.02));
                body.set_linvel(Vec3::new(heading.x * speed, body.linvel().y, heading.y * speed), true);
                let position = body.translation();
                self.field.observe(position);
            }
            self.field.tick();
        }
    }
}

fn seeds() -> Range<u64> {
    let wanted = std::env::var("SCENARIOS").unwrap_or("48".into());
    let (first, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_scenarios_keep_the_rules() {
    let failed: Vec<u64> =
        seeds().into_par_iter().filter(|&seed| catch_unwind(|| Scenario::new(seed).play()).is_err()).collect();
    assert!(failed.is_empty(), "the scenarios {failed:?} broke a rule");
}
