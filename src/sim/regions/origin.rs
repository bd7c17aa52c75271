//! Keeps the origin of a streamed world near its observers, where f32 is fine enough.

use glam::{DVec3, IVec2, Vec2, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use tracing::instrument;

use super::unpacking::kept_within;
use crate::{
    error::Error,
    landscape::{Ground, GroundRegion, Pose, Region, WINDOW_REGIONS},
    physics::FullTierBackend,
    sim::{
        Simulation,
        grid::CELL_SIZE,
        rock::{Motion, Observer, Presence, Rock},
    },
};

/// Metres that the middle of the observers may be from the origin. f32 resolves a tenth of a millimetre there.
const SLACK: f32 = 1024.0;
/// Regions by which the origin moves. Tiles of a backend's, up to this wide, stay aligned.
const STEP: i32 = 4;

impl Simulation {
    /// Where the origin is, in metres from the world's centre. Add it to a position for that in the world. It is
    /// zero in a fixed world.
    pub fn origin(&self) -> DVec3 {
        self.environment.ground.as_ref().map_or(DVec3::ZERO, |ground| ground.origin())
    }

    /// The metres along x and along z that observers may be apart. It is infinite in a fixed world.
    pub fn widest_spread(&self) -> f32 {
        let streamer = self.regions.streamer.as_ref();
        streamer.map_or(f32::INFINITY, |streamer| 2.0 * streamer.farthest_observer() - STEP as f32 * Region::SIZE)
    }

    pub(super) fn may_be_origin(&self, Region { x, z }: Region) -> bool {
        let farthest = if self.regions.is_streamed() { Region::FARTHEST_ORIGIN } else { 0 };
        [x, z].iter().all(|place| (-farthest..=farthest).contains(place) && place % STEP == 0)
    }

    /// Reads the observers, and refuses those that a streamed world's window cannot hold.
    pub(crate) fn gather_observers(&mut self, world: &mut World) -> Result<(), Error> {
        self.observers.gather(world, &self.settings.tiers)?;
        match self.origin_for_observers()? {
            Some((_, true)) => {
                Err(Error::invalid("an observer", "is too far from the origin: call `recentre` before each tick"))
            }
            _ => Ok(()),
        }
    }

    /// A better origin for the observers, if there is one, and whether they need it.
    fn origin_for_observers(&self) -> Result<Option<(Region, bool)>, Error> {
        let Some(streamer) = self.regions.streamer.as_ref().filter(|_| self.observers.all() != 0) else {
            return Ok(None);
        };
        let (low, high) =
            self.observers.places.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        let (step, farthest) = (STEP as f32 * Region::SIZE, streamer.farthest_observer());
        let (apart, most) = ((high - low).max_element(), self.widest_spread());
        if apart > most {
            let problem = format!(
                "are {apart:.0} m apart, which is too far for f32: at this streaming.radius the limit is {most:.0} m along x and z"
            );
            return Err(Error::invalid("observers", problem));
        }
        let is_needed = (-low).max(high).max_element() > farthest;
        if !is_needed && low.midpoint(high).abs().max_element() <= SLACK {
            return Ok(None);
        }
        let origin = self.origin_region().moved((low.midpoint(high) / step).round().as_ivec2() * STEP);
        match self.may_be_origin(origin) {
            true => Ok(Some((origin, is_needed))),
            false => Err(Error::invalid("an observer", "is over 2,000 km from the world's centre")),
        }
    }

    /// Shifts the origin of a streamed world to the observers, if they have gone about a kilometre from it. Call it
    /// before each tick, after moving them. In a fixed world it does nothing.
    ///
    /// It returns the metres that it has added to every position, and so does the tick's report. It moves the rocks,
    /// the [`Observer`]s, and every body and collider of the backend's. Add the offset to all other positions of yours.
    /// It fails, with nothing done, if the observers are too far apart.
    pub fn recentre(&mut self, world: &mut World, backend: &mut impl FullTierBackend) -> Result<Vec3, Error> {
        if !self.regions.is_streamed() {
            return Ok(Vec3::ZERO);
        }
        self.check_between_ticks("recentring")?;
        self.check_world(world)?;
        self.observers.gather(world, &self.settings.tiers)?;
        Ok(self.origin_for_observers()?.map_or(Vec3::ZERO, |(origin, _)| self.shift_origin(world, backend, origin)))
    }

    #[instrument(skip_all)]
    fn shift_origin(&mut self, world: &mut World, backend: &mut impl FullTierBackend, origin: Region) -> Vec3 {
        self.report.open();
        self.follow_departures(world);
        self.follow_bodies(world, backend);
        self.for_backend.send_ground(backend, &self.environment);
        self.disband_far_groups(world, backend);
        for region in self.regions.streamer.as_ref().map(|streamer| streamer.loaded()).unwrap_or_default() {
            let is_loaded = self.regions.streamer.as_ref().is_some_and(|streamer| streamer.is_loaded(region));
            // The outermost ring goes too, so that no rock that stays reaches past the window.
            if is_loaded && region.steps_from(origin).abs().max_element() >= WINDOW_REGIONS as i32 / 2 - 1 {
                let tied = self.with_tied(world, region);
                self.unload(world, tied);
            }
        }
        self.follow_rests(world);
        self.tiers.holdings.free_orphans(backend);
        self.for_backend.send_ground(backend, &self.environment);

        let (old, corner) = (self.origin_region(), self.origin_region().bounds(origin)[0]);
        let offset = Vec3::new(corner.x, 0.0, corner.y);
        self.environment.ground.iter_mut().for_each(|ground| ground.move_origin(origin));
        self.regions.streamer.iter_mut().for_each(|streamer| streamer.forget_plan());
        self.shift_rocks(world, [old, origin], offset);
        world.query_mut::<&mut Observer>().into_iter().for_each(|observer| observer.position += offset);
        self.observers.shift(offset);
        self.supports.shift(offset);
        self.members.follow_shift(world);
        self.stages.touch_level.shift(offset);
        self.unrecorded.shift(offset);
        self.arrivals.shift(offset);
        backend.shift_origin(offset);

        let cells = (corner / Ground::CELL_SIZE).as_ivec2();
        let points = self.environment.ground.as_ref().map_or(0, Ground::points);
        self.report.dug = self.report.dug.iter().filter_map(|region| shifted(region, cells, points)).collect();
        self.report.origin_shift += offset;
        self.population += 1;
        offset
    }

    /// `origins` are the old one and the new.
    fn shift_rocks(&mut self, world: &mut World, [old, new]: [Region; 2], offset: Vec3) {
        self.grid.shift(offset);
        for (entity, rock, pose, presence, motion) in
            world.query_mut::<(Entity, &Rock, &mut Pose, &mut Presence, Option<&mut Motion>)>()
        {
            let shifted = pose.position + offset;
            // Nearly every rock rests and is moved exactly, and then so is its cell.
            if motion.is_none() && shifted - offset == pose.position && rock.radius <= CELL_SIZE {
                (pose.position, presence.position) = (shifted, shifted);
                continue;
            }
            let cell =
                motion.as_ref().map_or(self.grid.key(pose.position, rock.radius), |motion| motion.cell).shifted(offset);
            pose.position = match motion {
                Some(_) => shifted,
                None => kept_within(old.region_at(pose.position.xz()).bounds(new), shifted),
            };
            presence.position = pose.position;
            // Rounding may have put it over a cell's border.
            let now = self.grid.key(pose.position, rock.radius);
            if now != cell {
                self.grid.remove(entity, cell);
                self.grid.insert(entity, pose.position, rock.radius);
            }
            if let Some(motion) = motion {
                (motion.cell, motion.previous.position) = (now, motion.previous.position + offset);
                motion.stillness.shift(offset);
            }
        }
    }
}

/// The part of a region that stays within a lattice of so many `points` a side, when it moves by `cells`.
fn shifted(GroundRegion { columns, rows }: &GroundRegion, cells: IVec2, points: usize) -> Option<GroundRegion> {
    let moved = |index: usize, by: i32| index.saturating_add_signed(by as isize).min(points);
    let [columns, rows] =
        [(columns, cells.x), (rows, cells.y)].map(|(range, by)| moved(range.start, by)..moved(range.end, by));
    (!columns.is_empty() && !rows.is_empty()).then_some(GroundRegion { columns, rows })
}
