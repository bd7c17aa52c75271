//! The rocks' colliders. A rock keeps one collider through rest and changes of tier, so that queries
//! never miss it and sensors hear it once.

use std::sync::OnceLock;

use hecs::Entity;
use rapier3d::prelude::{
    Collider, ColliderBuilder, ColliderHandle, ColliderSet, InteractionGroups, RigidBodyHandle, SharedShape,
};
use rustc_hash::FxHashMap;

use super::{
    handles::isometry,
    polyhedron::{Polyhedron, Template},
    sets::RapierSets,
};
use crate::{
    landscape::{Cylinder, ShapeId, Shapes},
    physics::{Environment, NewBody},
};

pub(super) struct RockColliders {
    shapes: Shapes,
    /// By [`ShapeId::index`]. That of a broken rock's piece is made when it is first needed.
    templates: Vec<OnceLock<Template>>,
    pub groups: InteractionGroups,
    rocks: FxHashMap<ColliderHandle, (Entity, ShapeId)>,
    handles: FxHashMap<Entity, ColliderHandle>,
    /// Of the Full rocks.
    bodies: FxHashMap<Entity, RigidBodyHandle>,
    /// Those removed since the last step, and in the tick before it.
    removed: [FxHashMap<ColliderHandle, Entity>; 2],
    pub changed: Vec<Entity>,
}

impl RockColliders {
    pub fn new(shapes: &Shapes) -> Self {
        let mut colliders = Self {
            shapes: shapes.clone(),
            templates: Vec::new(),
            groups: InteractionGroups::all(),
            rocks: FxHashMap::default(),
            handles: FxHashMap::default(),
            bodies: FxHashMap::default(),
            removed: Default::default(),
            changed: Vec::new(),
        };
        colliders.set_shapes(shapes);
        colliders
    }

    /// They may be more than before, after the same ones.
    pub fn set_shapes(&mut self, shapes: &Shapes) {
        self.shapes = shapes.clone();
        self.templates.resize_with(shapes.as_slice().len() * Shapes::IDS, OnceLock::new);
        shapes.wholes().for_each(|id| _ = self.template(id));
    }

    pub fn template(&self, id: ShapeId) -> &Template {
        self.templates[id.index()].get_or_init(|| Template::new(self.shapes.hull(id)))
    }

    pub fn len(&self) -> usize {
        self.rocks.len()
    }

    pub fn has(&self, collider: ColliderHandle) -> bool {
        self.rocks.contains_key(&collider)
    }

    pub fn of(&self, rock: Entity) -> Option<ColliderHandle> {
        self.handles.get(&rock).copied()
    }

    pub fn rock(&self, collider: ColliderHandle) -> Option<Entity> {
        let removed = || self.removed.iter().find_map(|removed| removed.get(&collider));
        self.rocks.get(&collider).map(|(rock, _)| rock).or_else(removed).copied()
    }

    pub fn body_of(&self, rock: Entity) -> Option<RigidBodyHandle> {
        self.bodies.get(&rock).copied()
    }

    pub fn note_body(&mut self, rock: Entity, body: Option<RigidBodyHandle>) {
        match body {
            Some(body) => self.bodies.insert(rock, body),
            None => self.bodies.remove(&rock),
        };
        self.changed.push(rock);
    }

    pub fn handles(&self) -> impl Iterator<Item = ColliderHandle> {
        self.rocks.keys().copied()
    }

    /// Whether rapier would pair a collider with a rock's dynamic body.
    pub fn pair_with(&self, collider: &Collider) -> bool {
        collider.is_enabled() && collider.collision_groups().test(self.groups)
    }

    pub fn bump_into(&self, collider: &Collider) -> bool {
        self.pair_with(collider) && !collider.is_sensor() && collider.solver_groups().test(InteractionGroups::all())
    }

    /// A rock's collider, which is made if it has none. It has no mass, since that stays with the body.
    pub fn make(&mut self, colliders: &mut ColliderSet, rock: &NewBody, environment: &Environment) -> ColliderHandle {
        match self.of(rock.entity) {
            Some(handle) if colliders.contains(handle) => return handle,
            // The caller has removed it.
            Some(_) => _ = self.forget(rock.entity),
            None => {}
        }
        let material = environment.material_of(rock.shape);
        let collider = ColliderBuilder::new(self.shape(rock.shape, rock.radius))
            .position(isometry(rock.pose))
            .density(0.0)
            .friction(material.friction)
            .restitution(material.restitution)
            .collision_groups(self.groups);
        let handle = colliders.insert(collider);
        self.rocks.insert(handle, (rock.entity, rock.shape));
        self.handles.insert(rock.entity, handle);
        self.changed.push(rock.entity);
        handle
    }

    pub fn remove(&mut self, sets: &mut RapierSets, rock: Entity) {
        if let Some(handle) = self.forget(rock) {
            sets.remove_collider(handle);
        }
    }

    fn forget(&mut self, rock: Entity) -> Option<ColliderHandle> {
        let handle = self.handles.remove(&rock)?;
        self.rocks.remove(&handle);
        self.removed[0].insert(handle, rock);
        self.changed.push(rock);
        Some(handle)
    }

    pub fn end_step(&mut self) {
        self.removed.swap(0, 1);
        self.removed[0].clear();
        self.changed.clear();
    }

    pub fn set_groups(&mut self, colliders: &mut ColliderSet, groups: InteractionGroups) {
        self.groups = groups;
        let mut handles: Vec<_> = self.handles().collect();
        handles.sort_by_key(|handle| handle.into_raw_parts());
        for handle in handles {
            if let Some(collider) = colliders.get_mut(handle) {
                collider.set_collision_groups(groups);
            }
        }
    }

    pub fn set_materials(&self, colliders: &mut ColliderSet, environment: &Environment) {
        for (&handle, &(_, shape)) in &self.rocks {
            if let Some(collider) = colliders.get_mut(handle) {
                collider.set_friction(environment.material_of(shape).friction);
                collider.set_restitution(environment.material_of(shape).restitution);
            }
        }
    }

    fn shape(&self, id: ShapeId, radius: f32) -> SharedShape {
        let &Template { ref polyhedron, unit } = self.template(id);
        match (self.shapes.hull(id).cylinder, polyhedron) {
            (Some(Cylinder { radius: across, half_height }), _) => {
                SharedShape::cylinder(half_height * radius, across * radius)
            }
            (None, None) => SharedShape::ball(radius),
            (None, Some(template)) => SharedShape::new(Polyhedron {
                template: template.clone(),
                scaled: OnceLock::new(),
                shapes: self.shapes.clone(),
                id,
                radius,
                unit,
            }),
        }
    }
}
