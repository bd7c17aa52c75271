//! Changing the ground under the rocks.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use rustc_hash::FxHashMap;
use tracing::instrument;

use super::{Rock, Simulation};
use crate::{
    contact::touching_distance,
    error::{Error, check_vector},
    landscape::{Crater, Ground, Hull, MAX_CORNERS, Pose},
};

/// How high each corner of a rock is above the ground, as far as the rock can feel that.
type Footing = [f32; MAX_CORNERS + 1];

fn footing(hull: &Hull, rock: &Rock, pose: Pose, ground: &Ground) -> Footing {
    let felt = 3.0 * touching_distance(rock.radius);
    let mut clearances = hull.clearances(pose, rock.radius, ground);
    std::array::from_fn(|_| clearances.next().map_or(felt, |clearance| clearance.min(felt)))
}

/// A rock over the edited region, as it was before.
struct Witness {
    entity: Entity,
    rock: Rock,
    pose: Pose,
    footing: Footing,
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
        let ground = self.environment.ground.as_ref().ok_or_else(|| Error::invalid("digging", "needs a ground"))?;
        let Some(edit) = ground.plan_edit([low.min(high), low.max(high)], height)? else { return Ok(()) };
        let bounds = ground.bounds_of(&edit.region.widened(ground.points()));
        let witnesses = self.witnesses(world, ground, bounds);

        if let Some(ground) = &mut self.environment.ground {
            ground.apply(&edit);
        }
        self.report.open().dug.push(edit.region.clone());
        self.stale_ground.push(edit.region);

        for (entity, pose) in self.disturbed(&witnesses, bounds) {
            self.relocate(world, entity, pose);
        }
        self.count(world);
        Ok(())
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
            let footing = footing(self.environment.shapes.hull(rock.shape), &rock, pose, ground);
            Some(Witness { entity, rock, pose, footing, height: ground.height(pose.position.x, pose.position.z) })
        };
        let mut witnesses: Vec<_> = entities.into_iter().filter_map(witness).collect();
        witnesses.sort_by(|a, b| a.pose.position.y.total_cmp(&b.pose.position.y));
        witnesses
    }

    /// The rocks whose rest the edit ends, and where it leaves them. A heap rises as the ground under
    /// each of its rocks does, so it keeps its gaps and nothing is squeezed out.
    fn disturbed(&self, witnesses: &[Witness], bounds: [Vec2; 2]) -> Vec<(Entity, Pose)> {
        let (mut disturbed, mut skyline) = (Vec::new(), Skyline { tops: FxHashMap::default(), bounds });
        let Some(ground) = &self.environment.ground else { return disturbed };
        for &Witness { entity, ref rock, mut pose, footing: old_footing, height } in witnesses {
            let new_footing = footing(self.environment.shapes.hull(rock.shape), rock, pose, ground);
            let rise = ground.height(pose.position.x, pose.position.z) - height;
            // A rock may lie a little way in the ground already.
            let sinking = old_footing.into_iter().zip(new_footing).map(|(old, new)| old.min(0.0) - new);
            let mut lift = sinking.fold(0.0, f32::max);
            if skyline.reaches(pose.position, rock.radius) {
                lift = lift.max(rise);
            }
            if lift > 0.0 {
                pose.position.y += lift;
                skyline.add(pose.position, rock.radius);
            }
            if lift > 0.0 || new_footing != old_footing {
                disturbed.push((entity, pose));
            }
        }
        disturbed
    }
}
