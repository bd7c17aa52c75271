//! Rays, shape casts and overlap tests, in Bevy's terms.

use bevy::prelude::*;
use bevy_rapier3d::{
    prelude::{Collider, CollisionGroups, RapierContext},
    rapier::pipeline::QueryFilter,
};
use rockfield::{Error, Filter, Hit, Pose, Queries};

use crate::{Rocks, Struck, field::Field};

/// Where a ray or a shape first touched something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct QueryHit {
    /// What it touched.
    pub target: Struck,
    /// Metres that it had travelled. It is zero if it started inside the target.
    pub distance: f32,
    /// On the target's surface.
    pub point: Vec3,
    /// The unit vector out of that surface.
    pub normal: Vec3,
}

/// What a query may find. By default that is rocks, the ground, and your colliders other than sensors.
#[derive(Clone, Copy, Default)]
pub struct RockFilter<'a> {
    filter: Filter<'a>,
    excluded_body: Option<Entity>,
    predicate: Option<&'a (dyn Fn(Struck) -> bool + Sync)>,
}

impl<'a> RockFilter<'a> {
    /// The default filter.
    pub fn new() -> Self {
        Self::default()
    }

    /// It finds your sensors too.
    pub fn with_sensors(self) -> Self {
        Self { filter: self.filter.with_sensors(), ..self }
    }

    /// It finds only what these groups pair with.
    pub fn groups(self, groups: CollisionGroups) -> Self {
        Self { filter: self.filter.groups(groups.into()), ..self }
    }

    /// It passes through the colliders of a `RigidBody`, such as the shooter's.
    pub fn exclude_body(self, body: Entity) -> Self {
        Self { excluded_body: Some(body), ..self }
    }

    /// It finds only what this function accepts.
    pub fn predicate(self, predicate: &'a (dyn Fn(Struck) -> bool + Sync)) -> Self {
        Self { predicate: Some(predicate), ..self }
    }
}

/// Queries that see every rock, the ground and your colliders. Tasks can share it. [`Queries`] has the details.
pub struct RockQueries<'a> {
    queries: Queries<'a>,
    field: &'a Field,
    context: &'a RapierContext<'a>,
}

impl Rocks<'_, '_> {
    /// `context` is from `ReadRapierContext::single`.
    pub fn queries<'a>(&'a self, context: &'a RapierContext<'a>) -> RockQueries<'a> {
        let (field, RapierContext { simulation, colliders, rigidbody_set, .. }) = (&*self.field, context);
        let dispatcher = simulation.narrow_phase.query_dispatcher();
        let pipeline = simulation.broad_phase.as_query_pipeline(
            dispatcher,
            &rigidbody_set.bodies,
            &colliders.colliders,
            QueryFilter::new(),
        );
        RockQueries {
            queries: field.simulation.queries_in_sets(&field.world, field.bodies(), pipeline),
            field,
            context,
        }
    }
}

impl RockQueries<'_> {
    /// The first thing along a ray, within `max_distance` metres.
    pub fn cast_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: RockFilter,
    ) -> Result<Option<QueryHit>, Error> {
        let hit = self.with(filter, |filter| self.queries.cast_ray(origin, direction, max_distance, filter))?;
        Ok(hit.and_then(|hit| self.translate(hit)))
    }

    /// The first thing that a shape touches as it moves without turning, within `max_distance` metres.
    pub fn cast_shape(
        &self,
        shape: &Collider,
        from: Isometry3d,
        direction: Vec3,
        max_distance: f32,
        filter: RockFilter,
    ) -> Result<Option<QueryHit>, Error> {
        let cast = |filter: Filter| self.queries.cast_shape(&*shape.raw, pose(from), direction, max_distance, filter);
        Ok(self.with(filter, cast)?.and_then(|hit| self.translate(hit)))
    }

    /// All that a shape overlaps.
    pub fn overlaps(&self, shape: &Collider, at: Isometry3d, filter: RockFilter) -> Result<Vec<Struck>, Error> {
        let found = self.with(filter, |filter| self.queries.overlaps(&*shape.raw, pose(at), filter))?;
        Ok(found.into_iter().filter_map(|target| self.name(target)).collect())
    }

    fn with<T>(
        &self,
        RockFilter { filter, excluded_body, predicate }: RockFilter,
        query: impl FnOnce(Filter) -> T,
    ) -> T {
        let body = excluded_body.and_then(|body| self.context.rigidbody_set.entity2body().get(&body));
        let accepts =
            |target| self.name(target).is_some_and(|target| predicate.is_none_or(|predicate| predicate(target)));
        query(body.map_or(filter, |&body| filter.exclude_body(body)).predicate(&accepts))
    }

    fn name(&self, target: rockfield::Struck) -> Option<Struck> {
        Struck::of(target, self.field, self.context.colliders)
    }

    fn translate(&self, Hit { target, distance, point, normal, .. }: Hit) -> Option<QueryHit> {
        Some(QueryHit { target: self.name(target)?, distance, point, normal })
    }
}

fn pose(place: Isometry3d) -> Pose {
    Pose { position: place.translation.into(), rotation: place.rotation }
}
