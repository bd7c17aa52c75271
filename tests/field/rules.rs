//! The rules of `docs/tiers.md` that one tick can be held to, checked by visiting every rock.

use std::collections::HashSet;

use rockfield::{
    BodyId, Dormant, Full, Observer, Pose, Rock, Simplified, Simulation, Slowed, Tier, Velocity,
    hecs::{Entity, Satisfies, World},
};

#[derive(Clone, Copy, Debug)]
struct Row {
    entity: Entity,
    tier: Tier,
    pose: Pose,
    moving: bool,
    slowed: bool,
}

pub struct Snapshot(Vec<Row>);

impl Snapshot {
    pub fn of(world: &World) -> Self {
        type Markers<'a> = (Satisfies<&'a Full>, Satisfies<&'a Simplified>, Satisfies<&'a Dormant>);
        let mut rocks =
            world.query::<(Entity, &Pose, Markers, Satisfies<&BodyId>, Option<&Velocity>)>().with::<&Rock>();
        let rows = rocks.iter().map(|(entity, &pose, markers, has_body, velocity)| {
            let tier = match (markers, has_body) {
                ((true, false, false), true) => Tier::Full,
                ((false, true, false), false) => Tier::Simplified,
                ((false, false, true), false) => Tier::Dormant,
                other => panic!("markers and body are {other:?}"),
            };
            assert!(velocity.is_none_or(|velocity| velocity.linear.is_finite() && velocity.angular.is_finite()));
            let slowed = world.satisfies::<&Slowed>(entity);
            assert!(!slowed || (tier == Tier::Simplified && velocity.is_some()), "a slowed rock is {tier:?} or rests");
            Row { entity, tier, pose, moving: velocity.is_some(), slowed }
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_unstable_by_key(|row| row.entity);
        Self(rows)
    }

    fn find(&self, entity: Entity) -> Option<&Row> {
        self.0.binary_search_by_key(&entity, |row| row.entity).ok().map(|index| &self.0[index])
    }
}

pub fn check(before: &Snapshot, world: &World, simulation: &Simulation) {
    let (after, report, tiers) = (Snapshot::of(world), simulation.report(), simulation.settings().tiers);
    let count = |tier| after.0.iter().filter(|row| row.tier == tier).count();
    let counts = report.counts;
    assert_eq!(
        [counts.full, counts.simplified, counts.dormant],
        [Tier::Full, Tier::Simplified, Tier::Dormant].map(count)
    );
    assert!(counts.full <= tiers.pool_size as usize, "the pool has overflowed");
    // A tick may itself replace the rocks that were scattered into the level.
    let kept = before.0.iter().filter(|row| !report.despawned.contains(&row.entity));
    let kept: Vec<(&Row, &Row)> = kept.map(|was| (was, after.find(was.entity).expect("a rock is lost"))).collect();
    for new in after.0.iter().filter(|row| before.find(row.entity).is_none()) {
        assert!(report.spawned.contains(&new.entity), "a rock has appeared unreported: {new:?}");
    }

    let moved: HashSet<Entity> = report.moved.iter().copied().collect();
    assert_eq!(moved.len(), report.moved.len(), "a rock was stepped twice");
    let observers: Vec<Observer> = world.query::<&Observer>().iter().copied().collect();
    for (was, is) in kept {
        let position = is.pose.position;
        let is_within = |radius: &dyn Fn(&Observer) -> f32| {
            observers
                .iter()
                .any(|observer| observer.position.distance(position) < radius(observer) + tiers.hysteresis - 1e-3)
        };
        if was.moving && is.slowed {
            let radius = |observer: &Observer| observer.simplified_radius.unwrap_or(tiers.simplified_radius);
            let is_near = observers.iter().any(|near| near.position.distance(was.pose.position) < radius(near));
            assert!(tiers.motion_budget > 0 && !is_near, "a near rock is slowed: {is:?}");
        } else if was.moving && (is.moving || !was.slowed) {
            assert!(moved.contains(&is.entity), "a moving rock was not stepped: {is:?}");
        }
        if was.pose != is.pose {
            assert!(moved.contains(&is.entity), "a resting rock has moved: {is:?}");
            assert!(position.is_finite() && is.pose.rotation.is_normalized(), "{is:?}");
            if let Some(ground) = &simulation.environment().ground {
                assert!(position.y > ground.height(position.x, position.z), "under the ground: {is:?}");
                assert!(position.x.abs().max(position.z.abs()) <= ground.size() / 2.0, "out of the world: {is:?}");
            }
        }
        assert!(!(is.tier == Tier::Dormant && is.moving), "frozen in motion: {is:?}");
        if was.tier != is.tier {
            let last = report.tier_changes.iter().rfind(|change| change.entity == is.entity);
            assert_eq!(last.map(|change| change.to), Some(is.tier), "a change was not reported");
        }
        match (was.tier, is.tier) {
            (Tier::Full, Tier::Dormant) => panic!("Simplified was skipped: {is:?}"),
            (Tier::Full, Tier::Simplified) if counts.full < tiers.pool_size as usize && !is.moving => {
                let holds = is_within(&|observer| observer.full_radius.unwrap_or(tiers.full_radius));
                assert!(!holds, "demoted within the hysteresis: {is:?}");
            }
            (Tier::Simplified, Tier::Dormant) => {
                let holds = is_within(&|observer| observer.simplified_radius.unwrap_or(tiers.simplified_radius));
                assert!(!holds, "put to sleep within the hysteresis: {is:?}");
            }
            _ => {}
        }
    }
}
