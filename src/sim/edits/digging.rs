//! Changing the ground under the rocks.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use rustc_hash::FxHashMap;
use tracing::instrument;

use crate::{
    error::Error,
    landscape::{Crater, Edit, Ground, Pose, Region},
    limits::check_vector,
    sim::{Simulation, rock::Rock},
};

/// A rock over the edited region, as it was before.
struct Witness {
    entity: Entity,
    rock: Rock,
    pose: Pose,
    /// Metres by which it lay in the ground already.
    sunk: f32,
    /// Of the ground under its centre.
    height: f32,
}

/// How high the lifted rocks reach, in columns over the edited region.
struct Skyline {
    tops: FxHashMap<IVec2, f32>,
    bounds: [Vec2; 2],
}

impl Skyline {
    /// Metres a side.
    const COLUMN: f32 = 0.5;

    fn column(&self, point: Vec2) -> IVec2 {
        (point.clamp(self.bounds[0], self.bounds[1]) / Self::COLUMN).floor().as_ivec2()
    }

    fn reaches(&self, centre: Vec3, radius: f32) -> bool {
        self.tops.get(&self.column(centre.xz())).is_some_and(|&top| top > centre.y - radius)
    }

    fn add(&mut self, centre: Vec3, radius: f32) {
        let (low, high) = (self.column(centre.xz() - radius), self.column(centre.xz() + radius));
        for column in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
            let top = self.tops.entry(column).or_insert(f32::MIN);
            *top = top.max(centre.y + radius);
        }
    }
}

impl Simulation {
    /// Digs a crater or raises a mound, as [`edit_ground`](Self::edit_ground) does.
    pub fn dig(&mut self, world: &mut World, crater: Crater) -> Result<(), Error> {
        crater.validate()?;
        let (low, high) = (crater.position - crater.radius, crater.position + crater.radius);
        self.edit_ground(world, low, high, |x, z, height| crater.carve(x, z, height))
    }

    /// Sets each lattice point from `low` to `high`, as (x, z), to `height(x, z, old_height)`. Rocks
    /// that lose their ground fall, and those that it rises into are lifted with all that lies on
    /// them. Anchored ones stay. The backend follows in the next [`before_physics`](Self::before_physics).
    ///
    /// It costs the rectangle's area. A clone of the ground or the environment that you keep does not
    /// follow, and makes the next edit copy all heights.
    #[instrument(name = "dig", skip_all)]
    pub fn edit_ground(
        &mut self,
        world: &mut World,
        low: Vec2,
        high: Vec2,
        height: impl FnMut(f32, f32, f32) -> f32,
    ) -> Result<(), Error> {
        check_vector("low", low.extend(0.0), 1e9)?;
        check_vector("high", high.extend(0.0), 1e9)?;
        let rectangle = self.diggable([low.min(high), low.max(high)])?;
        self.load_about(world, [rectangle])?;
        let Some(ground) = &self.environment.ground else { return Ok(()) };
        let Some(edit) = ground.plan_edit(rectangle, height)? else { return Ok(()) };
        let bounds = ground.bounds_of(&edit.region.widened(ground.points()));
        let witnesses = self.witnesses(world, ground, bounds);

        if let Some(ground) = &mut self.environment.ground {
            ground.apply(&edit);
        }
        self.rewrite_regions(bounds);
        self.report.open().dug.push(edit.region.clone());
        let mut undermined = Vec::new();
        for (entity, lifted) in self.disturbed(&witnesses, &edit, bounds) {
            match lifted {
                Some(pose) => self.relocate(world, entity, pose),
                None => undermined.push(entity),
            }
        }
        self.push_all(world, &undermined, |_| Vec3::ZERO);
        self.for_backend.edited_ground.push(edit.region);
        self.count(world);
        Ok(())
    }

    /// The part of a rectangle that is in the world. All of that must be within a streamed ground's lattice.
    fn diggable(&self, rectangle: [Vec2; 2]) -> Result<[Vec2; 2], Error> {
        let ground = self.environment.ground.as_ref().ok_or_else(|| Error::invalid("digging", "needs a ground"))?;
        let Some([first, last]) = ground.tiles().map(|tiles| tiles.world_bounds()) else { return Ok(rectangle) };
        let [low, high] = [rectangle[0].max(first), rectangle[1].min(last - 0.5)];
        let reach = ground.size() / 2.0 - Region::SIZE;
        if low.cmple(high).all() && (-low).max(high).max_element() > reach {
            return Err(Error::invalid("digging", format!("must stay within {reach} m of a streamed world's origin")));
        }
        Ok([low, high])
    }

    /// Lowest first.
    fn witnesses(&self, world: &World, ground: &Ground, [low, high]: [Vec2; 2]) -> Vec<Witness> {
        let is_over = |rock: &Rock, pose: &Pose| {
            let centre = pose.position.xz();
            !rock.is_anchored && centre.clamp(low, high).distance(centre) < rock.radius
        };
        let middle = low.midpoint(high);
        let entities = self.select(world, Vec3::new(middle.x, 0.0, middle.y), middle.distance(low), is_over);
        let rocks = world.view::<(&Rock, &Pose)>();
        let witness = |entity| {
            let (&rock, &pose) = rocks.get(entity)?;
            let sunk = (-self.environment.shapes.hull(rock.shape).clearance(pose, rock.radius, ground)).max(0.0);
            Some(Witness { entity, rock, pose, sunk, height: ground.height(pose.position.x, pose.position.z) })
        };
        let mut witnesses: Vec<_> = entities.into_iter().filter_map(witness).collect();
        witnesses.sort_by(|a, b| a.pose.position.y.total_cmp(&b.pose.position.y));
        witnesses
    }

    /// The rocks whose rest the edit ends, and where it lifts them to. A heap rises as the ground under
    /// each of its rocks does, so it keeps its gaps and nothing is squeezed out.
    fn disturbed(&self, witnesses: &[Witness], edit: &Edit, bounds: [Vec2; 2]) -> Vec<(Entity, Option<Pose>)> {
        let (mut disturbed, mut skyline) = (Vec::new(), Skyline { tops: FxHashMap::default(), bounds });
        let Some(ground) = &self.environment.ground else { return disturbed };
        for &Witness { entity, ref rock, mut pose, sunk, height } in witnesses {
            let rise = ground.height(pose.position.x, pose.position.z) - height;
            let mut lift = -self.environment.shapes.hull(rock.shape).clearance(pose, rock.radius, ground) - sunk;
            if skyline.reaches(pose.position, rock.radius) {
                lift = lift.max(rise);
            }
            if lift > 0.0 {
                pose.position.y += lift;
                skyline.add(pose.position, rock.radius);
            }
            let has_lost_support =
                self.supports.lies_on_ground(entity) && edit.changes(ground, pose.position.xz(), rock.radius);
            if lift > 0.0 || has_lost_support {
                disturbed.push((entity, (lift > 0.0).then_some(pose)));
            }
        }
        disturbed
    }
}
