//! Hands a sleeping island to plain rapier, in which nothing of it may fall.

use rockfield::{
    Environment, Ground, RockState,
    glam::{Vec2, Vec3, Vec3Swizzles},
    rapier3d::{
        parry::{shape::HeightFieldFlags, utils::Array2},
        prelude::{
            Collider, ColliderBuilder, PhysicsWorld, Pose as Isometry, RigidBodyBuilder, RigidBodyHandle, SharedShape,
        },
    },
};

/// Metres. rapier's tolerances are made for bodies of about this radius, so smaller ones are enlarged.
const RADIUS: f32 = 0.3;
/// Of 1/120 s, in which a rock with no support falls 2.8 m.
const STEPS: usize = 90;
/// In radii: a drop that is a fall. Less is a rock that tips onto the next facet.
const FALL: f32 = 0.25;

/// From our world to rapier's.
#[derive(Clone, Copy)]
struct Frame {
    origin: Vec3,
    scale: f32,
}

impl Frame {
    fn point(self, point: Vec3) -> Vec3 {
        (point - self.origin) * self.scale
    }

    fn rock(self, environment: &Environment, rock: &RockState) -> (ColliderBuilder, Isometry) {
        let (shape, radius) = (rock.shape.unwrap(), rock.radius * self.scale);
        let hull = environment.shapes.hull(shape);
        let corners: Vec<_> = hull.mesh().positions.iter().map(|&corner| corner * radius).collect();
        let collider = match hull.is_sphere() {
            true => ColliderBuilder::ball(radius),
            false => ColliderBuilder::convex_hull(&corners).unwrap(),
        };
        let collider = collider.mass(rock.mass.unwrap() * self.scale.powi(3));
        let place = Isometry::from_parts(self.point(rock.pose.position), rock.pose.rotation);
        (collider.friction(environment.material_of(shape).friction), place)
    }

    fn collider(self, collider: &Collider) -> ColliderBuilder {
        let shape = SharedShape(collider.shape().scale_dyn(Vec3::splat(self.scale), 16).unwrap().into());
        let place = Isometry::from_parts(self.point(collider.translation()), collider.rotation());
        ColliderBuilder::new(shape).position(place).friction(collider.friction())
    }

    /// The ground's own triangles, as far as some rocks reach.
    fn ground(self, ground: &Ground, rocks: &[RockState]) -> ColliderBuilder {
        let (cells, half) = (ground.points() - 1, ground.size() / 2.0);
        let cell = ground.size() / cells as f32;
        let reach = |sign: f32| {
            rocks.iter().map(move |rock| (rock.pose.position.xz() + sign * 3.0 * rock.radius + half) / cell)
        };
        let low = reach(-1.0).fold(Vec2::MAX, Vec2::min).floor().max(Vec2::ZERO);
        let high = reach(1.0).fold(Vec2::MIN, Vec2::max).ceil().min(Vec2::splat(cells as f32));
        let height = |row: usize, column: usize| {
            ground.heights()[(low.y as usize + row) * (cells + 1) + low.x as usize + column] - self.origin.y
        };
        let (size, middle) = (high - low, low.midpoint(high) * cell - half);
        let heights = Array2::from_fn(size.y as usize + 1, size.x as usize + 1, height);
        let scale = Vec3::new(size.x * cell, 1.0, size.y * cell) * self.scale;
        ColliderBuilder::heightfield_with_flags(heights, scale, HeightFieldFlags::FIX_INTERNAL_EDGES)
            .translation(self.point(Vec3::new(middle.x, self.origin.y, middle.y)))
    }
}

/// The `loose` rocks that fall, each with its drop in metres. The `fixed` ones and the `level` cannot move.
/// Balance does not depend on how strong gravity is, so it is the Earth's.
pub fn fallen(
    environment: &Environment,
    loose: &[RockState],
    fixed: &[RockState],
    level: &[&Collider],
) -> Vec<(RockState, f32)> {
    let smallest = loose.iter().map(|rock| rock.radius).fold(f32::MAX, f32::min);
    let (frame, mut physics) =
        (Frame { origin: loose[0].pose.position, scale: (RADIUS / smallest).max(1.0) }, PhysicsWorld::default());
    physics.integration_parameters.dt = 1.0 / 120.0;
    if let Some(ground) = &environment.ground {
        physics.insert_collider(frame.ground(ground, loose).friction(environment.ground_material.friction), None);
    }
    for collider in level {
        physics.insert_collider(frame.collider(collider), None);
    }
    for (collider, place) in fixed.iter().map(|rock| frame.rock(environment, rock)) {
        physics.insert_collider(collider.position(place), None);
    }
    let insert = |rock: &RockState| {
        let (collider, place) = frame.rock(environment, rock);
        physics.insert(RigidBodyBuilder::dynamic().pose(place).can_sleep(false), collider).0
    };
    let bodies: Vec<_> = loose.iter().map(insert).collect();
    (0..STEPS).for_each(|_| physics.step());

    // rapier's ground is one-sided, and a load can press a thin flake through it. That says nothing about balance.
    let is_pressed_through = |(rock, &body): (&RockState, &RigidBodyHandle)| {
        let end = physics.bodies[body].translation() / frame.scale + frame.origin;
        let is_under = environment.ground.as_ref().is_some_and(|ground| end.y < ground.height(end.x, end.z));
        is_under && end.xz().distance(rock.pose.position.xz()) < 2.0 * rock.radius
    };
    if loose.iter().zip(&bodies).any(is_pressed_through) {
        return Vec::new();
    }

    let drop = |rock: &RockState, body: RigidBodyHandle| {
        (frame.point(rock.pose.position) - physics.bodies[body].translation()).y / frame.scale
    };
    let drops = loose.iter().zip(bodies).map(|(rock, body)| (*rock, drop(rock, body)));
    drops.filter(|(rock, drop)| *drop > FALL * rock.radius).collect()
}

/// Whether something that plain rapier lacks may hold a rock: water, or the world's edge.
pub fn is_held_otherwise(environment: &Environment, water_level: Option<f32>, rock: &RockState) -> bool {
    let (position, reach) = (rock.pose.position, rock.radius + 0.05);
    let is_at_edge = |ground: &Ground| position.xz().abs().max_element() + reach > ground.size() / 2.0;
    water_level.is_some_and(|level| position.y - reach < level) || environment.ground.as_ref().is_some_and(is_at_edge)
}
