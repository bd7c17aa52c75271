//! A quarry of your own colliders: a hopper is filled and loads a truck, the truck tips its load, and
//! a boulder breaks. The pool has 512 bodies, and the level holds all 1,200 rocks.

use std::f32::consts::FRAC_PI_2;

use rockfield::{
    Error, Ground, Material, Observer, Pose, RapierBodies, Rock, RockState, Settings, Shapes, Simulation,
    glam::{Quat, Vec3},
    hecs::{Entity, World},
    rapier3d::prelude::{
        ColliderBuilder, ColliderHandle, PhysicsWorld, Pose as Isometry, RigidBodyBuilder, RigidBodyHandle, SharedShape,
    },
};

const LOAD: usize = 1200;
/// Metres above the ground.
const GATE_HEIGHT: f32 = 4.0;
const BED_HEIGHT: f32 = 1.0;
/// Metres from the hopper.
const TIP: f32 = 30.0;
/// Metres a second at which a boulder breaks.
const BREAKING_SPEED: f32 = 12.0;

struct Quarry {
    world: World,
    physics: PhysicsWorld,
    rocks: Simulation,
    bodies: RapierBodies,
}

impl Quarry {
    fn new() -> Result<Self, Error> {
        let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
        let rocks = Simulation::new(Settings::default(), Some(Ground::flat(200.0)?), Shapes::generate(1))?;
        let bodies = RapierBodies::new(&mut physics, rocks.environment())?;
        world.spawn((Observer::at(Vec3::new(0.0, 1.0, 5.0)),));
        Ok(Self { world, physics, rocks, bodies })
    }

    fn tick(&mut self) -> Result<(), Error> {
        self.rocks.tick(&mut self.world, &mut self.bodies, &mut self.physics)?;
        Ok(())
    }

    fn wait_for_rest(&mut self) -> Result<(), Error> {
        for _ in 0..3000 {
            self.tick()?;
            if self.rocks.report().counts.moving == 0 {
                break;
            }
        }
        Ok(())
    }

    fn count(&mut self, is_there: impl Fn(Vec3) -> bool) -> usize {
        self.world.query_mut::<&Pose>().with::<&Rock>().into_iter().filter(|pose| is_there(pose.position)).count()
    }

    /// Four steep plates about an outlet of 2 m. Returns the gate that shuts it.
    fn build_hopper(&mut self) -> ColliderHandle {
        for side in 0..4 {
            let facing = Quat::from_rotation_y(side as f32 * FRAC_PI_2);
            let slope = facing * Quat::from_rotation_z(1.1);
            let centre = Vec3::Y * GATE_HEIGHT + facing * Vec3::X + slope * Vec3::X * 2.5;
            let plate = ColliderBuilder::cuboid(2.5, 0.05, 3.5).friction(0.1);
            self.physics.insert_collider(plate.position(Isometry::from_parts(centre, slope)), None);
        }
        self.physics.insert_collider(ColliderBuilder::cuboid(1.2, 0.05, 1.2).translation(Vec3::Y * GATE_HEIGHT), None)
    }

    /// A bed with four sides, parked under the hopper.
    fn build_truck(&mut self) -> RigidBodyHandle {
        let mut parts = vec![(Isometry::IDENTITY, SharedShape::cuboid(2.6, 0.1, 2.6))];
        for side in 0..4 {
            let facing = Quat::from_rotation_y(side as f32 * FRAC_PI_2);
            let place = Isometry::from_parts(facing * Vec3::new(2.5, 1.2, 0.0), facing);
            parts.push((place, SharedShape::cuboid(0.1, 1.2, 2.6)));
        }
        let body = RigidBodyBuilder::kinematic_position_based().translation(Vec3::Y * BED_HEIGHT);
        self.physics.insert(body, ColliderBuilder::compound(parts)).0
    }

    fn fill_hopper(&mut self) -> Result<(), Error> {
        // Rows of five, side by side, from a belt above the rim.
        for row in 0..LOAD / 5 {
            for place in 0..5 {
                let position = Vec3::new(place as f32 * 0.5 - 1.0, GATE_HEIGHT + 5.5, (row % 5) as f32 * 0.5 - 1.0);
                self.rocks.spawn(&mut self.world, RockState::new(position, 0.2).thrown(Vec3::NEG_Y * 5.0))?;
            }
            self.tick()?;
        }
        self.wait_for_rest()
    }

    /// Moves the truck through the poses that `pose` gives from 0 to 1, starting and stopping gently.
    fn drive(&mut self, truck: RigidBodyHandle, ticks: u32, pose: impl Fn(f32) -> Isometry) -> Result<(), Error> {
        for tick in 1..=ticks {
            let share = tick as f32 / ticks as f32;
            self.physics.bodies[truck].set_next_kinematic_position(pose(share * share * (3.0 - 2.0 * share)));
            self.tick()?;
        }
        self.wait_for_rest()
    }

    /// Returns all the pieces that it has broken into, once they are at rest.
    fn drop_boulder(&mut self, boulder: Entity) -> Result<Vec<Entity>, Error> {
        let mut pieces = Vec::new();
        for _ in 0..3000 {
            self.tick()?;
            for broken in &self.rocks.report().broken {
                pieces.retain(|&piece| piece != broken.rock);
                pieces.extend(&broken.pieces);
            }
            if self.rocks.report().counts.moving == 0 {
                break;
            }
        }
        assert_eq!(pieces.is_empty(), self.world.contains(boulder));
        Ok(pieces)
    }

    fn mass(&self, rock: Entity) -> f32 {
        self.world.get::<&Rock>(rock).map_or(0.0, |rock| rock.mass())
    }
}

fn main() -> Result<(), Error> {
    let mut quarry = Quarry::new()?;
    let (gate, truck) = (quarry.build_hopper(), quarry.build_truck());
    quarry.fill_hopper()?;
    let held = quarry.count(|at| at.y > GATE_HEIGHT);

    quarry.physics.remove_collider(gate);
    quarry.wait_for_rest()?;
    quarry.drive(truck, 480, |share| Isometry::translation(TIP * share, BED_HEIGHT, 0.0))?;
    let carried = quarry.count(|at| at.x > TIP - 2.5 && at.y > BED_HEIGHT);

    quarry.drive(truck, 420, |share| {
        Isometry::from_parts(Vec3::new(TIP, BED_HEIGHT + 5.0 * share, 0.0), Quat::from_rotation_z(-2.5 * share))
    })?;
    let tipped = quarry.count(|at| at.x > TIP - 5.0 && at.y < 3.0);
    println!("the hopper held {held} rocks, the truck carried {carried}, and {tipped} lie at the tip");
    assert_eq!([held, carried, tipped], [LOAD; 3]);

    let brittle = Shapes::generate(2).as_slice()[0].clone().made_of(Material::default().breaking_at(BREAKING_SPEED));
    let shape = Some(quarry.rocks.add_shape(brittle)?);
    for (height, breaks) in [(3.0, false), (15.0, true)] {
        let mut boulder = RockState::new(Vec3::new(-20.0, height, height), 1.2);
        boulder.shape = shape;
        let boulder = quarry.rocks.spawn(&mut quarry.world, boulder)?;
        let mass = quarry.mass(boulder);
        let pieces = quarry.drop_boulder(boulder)?;
        let left: f32 = pieces.iter().chain([&boulder]).map(|&rock| quarry.mass(rock)).sum();
        println!("{mass:.0} kg fell {height} m: {} pieces, and {left:.0} kg in all", pieces.len());
        assert!(pieces.is_empty() != breaks && (left / mass - 1.0).abs() < 1e-5);
    }
    Ok(())
}
