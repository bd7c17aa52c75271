//! A plain rapier world in which every rock is a collider. Queries are held to it, for their results and their speed.

use std::collections::HashMap;

use rockfield::{
    Ground, Pose, Rock, ShapeId, Simulation, Struck,
    glam::Vec3,
    hecs::{Entity, World},
    rapier3d::{
        parry::{shape::ConvexPolyhedron, utils::Array2},
        prelude::{ColliderBuilder, ColliderHandle, PhysicsWorld, Pose as Isometry, SharedShape},
    },
};

#[derive(Default)]
pub struct Plain {
    pub physics: PhysicsWorld,
    pub names: HashMap<ColliderHandle, Struck>,
}

impl Plain {
    /// Of a fixed world. Call [`finish`](Self::finish) before a query.
    pub fn of(simulation: &Simulation, world: &World) -> Self {
        let (mut plain, environment) = (Self::default(), simulation.environment());
        let mut hulls = HashMap::<ShapeId, _>::new();
        for (entity, rock, pose) in &mut world.query::<(Entity, &Rock, &Pose)>() {
            let hull = environment.shapes.hull(rock.shape());
            let shape = if hull.is_sphere() {
                SharedShape::ball(rock.radius())
            } else {
                let make = || ConvexPolyhedron::from_convex_hull(&hull.mesh().positions).unwrap();
                SharedShape::new(
                    hulls.entry(rock.shape()).or_insert_with(make).clone().scaled(Vec3::splat(rock.radius())).unwrap(),
                )
            };
            plain.add(
                Struck::Rock(entity),
                ColliderBuilder::new(shape).position(Isometry::from_parts(pose.position, pose.rotation)),
            );
        }
        environment.ground.iter().for_each(|ground| plain.add(Struck::Ground, heightfield(ground)));
        plain
    }

    pub fn add(&mut self, name: Struck, collider: ColliderBuilder) {
        self.names.insert(self.physics.insert_collider(collider, None), name);
    }

    /// Builds rapier's tree.
    pub fn finish(&mut self) {
        self.physics.step();
    }
}

fn heightfield(ground: &Ground) -> ColliderBuilder {
    let points = ground.points();
    let heights = (0..points * points).map(|index| ground.height_at(index / points, index % points)).collect();
    ColliderBuilder::heightfield(Array2::new(points, points, heights), Vec3::new(ground.size(), 1.0, ground.size()))
}
