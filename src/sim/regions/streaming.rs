//! Loads and unloads the regions that the [`Streamer`] names, and tells it what holds regions.

use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::World;
use rayon::prelude::*;
use tracing::instrument;

use super::{
    Regions,
    saving::decode_expected,
    streamer::{Streamer, WINDOW, span},
    unpacking::Arrival,
};
use crate::{
    error::Error,
    landscape::{Appearance, MAX_ROCKS, Pose, Region, Strewing, Tiles},
    limits::check,
    physics::{FARTHEST_BODY, FullTierBackend, Velocity, Visitor},
    sim::{
        Simulation,
        rock::{Dormant, Generated, Presence, Rock, Slowed, count},
    },
};

/// Metres about a moving rock or a body that it holds. That covers the largest generated rock of the next region.
const MARGIN: f32 = Strewing::LARGEST_RADIUS + 2.0;
/// Ticks of its travel that it holds too.
const TICKS_AHEAD: f32 = 3.0;
/// Regions for one task. Waking the pool for fewer costs more than it gains.
const BATCH: usize = 8;

impl Simulation {
    /// The streamer, unless the world is fixed.
    fn streamer(&mut self) -> Option<(&mut Streamer, &Tiles)> {
        self.regions.streamer.as_mut().zip(self.environment.ground.as_ref()?.tiles())
    }

    /// Loads every region within the streaming radius of an [`Observer`](crate::Observer). Each tick does that too,
    /// so call it only to have the rocks before the first tick, as behind a loading screen. In a fixed world it
    /// does nothing.
    pub fn load_regions(&mut self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        self.follow_departures(world);
        self.gather_observers(world)?;
        let (observers, tick) = (self.observers.places.clone(), self.ticks);
        let Some((streamer, tiles)) = self.streamer() else { return Ok(()) };
        streamer.want_all(tiles, observers, tick);
        self.load_needed(world)
    }

    /// Loads the regions about a rectangle that a call is about to change.
    pub(crate) fn load_about(
        &mut self,
        world: &mut World,
        rectangles: impl IntoIterator<Item = [Vec2; 2]>,
    ) -> Result<(), Error> {
        let tick = self.ticks;
        let Some((streamer, tiles)) = self.streamer() else { return Ok(()) };
        rectangles.into_iter().for_each(|[low, high]| streamer.hold(span(tiles, [low - MARGIN, high + MARGIN]), tick));
        self.follow_departures(world);
        self.load_needed(world)
    }

    /// Call it once the level has been surveyed.
    #[instrument(skip_all)]
    pub(crate) fn stream(&mut self, world: &mut World, backend: &mut impl FullTierBackend) -> Result<(), Error> {
        let (Some(streamer), Some(tiles)) =
            (&mut self.regions.streamer, self.environment.ground.as_ref().and_then(|ground| ground.tiles()))
        else {
            return Ok(());
        };
        if streamer.needs_plan(&self.observers.places, self.ticks) {
            streamer.plan(tiles, self.observers.places.clone(), self.ticks);
            backend.bodies(&mut streamer.bodies);
        }
        let [coming, leaving] = streamer.take_due();
        self.hold_for_bodies(backend);
        self.load_all(world, coming)?;
        if self.hold_for_rocks(world) {
            self.suspend_unobserved(world, backend);
        }
        // A region may bring moving rocks, which need its neighbours.
        while self.streamer().is_some_and(|(streamer, _)| !streamer.needed.is_empty()) {
            self.load_needed(world)?;
            self.hold_for_rocks(world);
        }
        leaving.into_iter().for_each(|region| self.unload_if_free(world, region));
        self.tiers.holdings.free_orphans(backend);
        if let Regions { streamer: Some(streamer), shelf, saved, .. } = &mut self.regions {
            let is_saved = |region| saved.as_ref().is_some_and(|saved| saved.regions.contains_key(&region));
            streamer.order_ahead(|region| shelf.contains_key(&region) || is_saved(region));
        }
        Ok(())
    }

    fn hold_for_bodies(&mut self, level: &impl FullTierBackend) {
        let (tick, timestep) = (self.ticks, self.environment.timestep);
        let Some(streamer) = &mut self.regions.streamer else { return };
        level.visitors(&mut streamer.visitors);
        let reach = |visitor: Visitor| {
            let reach = visitor.radius + visitor.velocity.linear.length() * timestep * TICKS_AHEAD;
            [visitor.centre - reach, visitor.centre + reach]
        };
        let mut bodies = std::mem::take(&mut streamer.bodies);
        // A body that is new, and stands still, shows first as a box that the level watches.
        bodies.extend(streamer.visitors.drain(..).map(reach).chain(self.arrivals.survey.watched.iter().copied()));
        let Some((streamer, tiles)) = self.streamer() else { return };
        for [low, high] in bodies.drain(..).map(|bounds| bounds.map(Vec3::xz)) {
            // A body that is wider than what an observer loads is a level.
            let is_small = (high - low).max_element() <= 2.0 * streamer.reach();
            if is_small && low.max(-high).max_element() <= FARTHEST_BODY + Region::SIZE {
                streamer.hold(span(tiles, [low - MARGIN, high + MARGIN]), tick);
            }
        }
        streamer.bodies = bodies;
    }

    /// Returns whether one is about to leave the window, where the world goes on.
    fn hold_for_rocks(&mut self, world: &mut World) -> bool {
        let (Some(streamer), Some(tiles)) =
            (&mut self.regions.streamer, self.environment.ground.as_ref().and_then(|ground| ground.tiles()))
        else {
            return false;
        };
        let near = world.query_mut::<(&Rock, &Pose, &Velocity)>().without::<&Slowed>().into_iter().map(
            |(rock, pose, velocity)| {
                let reach = velocity.linear.xz().abs() * (self.environment.timestep * TICKS_AHEAD) + rock.radius;
                [pose.position.xz() - reach, pose.position.xz() + reach]
            },
        );
        let ([first, last], mut is_leaving, mut held) = (tiles.world_bounds(), false, None);
        for [low, high] in near.chain(self.far.reaches().map(|bounds| bounds.map(Vec3::xz))) {
            let (low, high) = (low - MARGIN, high + MARGIN);
            is_leaving |= (-low.max(first)).max(high.min(last)).max_element() > WINDOW;
            let span = span(tiles, [low, high]);
            // Rocks that follow each other here often lie together.
            if held.replace(span) != Some(span) {
                streamer.hold(span, self.ticks);
            }
        }
        is_leaving
    }

    /// Unloads all that no observer wants and no body stands on, with its motion. That goes on when an observer comes.
    fn suspend_unobserved(&mut self, world: &mut World, backend: &mut impl FullTierBackend) {
        self.disband_far_groups(world, backend);
        let (observers, tick) = (self.observers.places.clone(), self.ticks);
        let Some((streamer, tiles)) = self.streamer() else { return };
        streamer.let_go();
        streamer.plan(tiles, observers, tick);
        backend.bodies(&mut streamer.bodies);
        let loaded = streamer.loaded();
        self.hold_for_bodies(backend);
        loaded.into_iter().for_each(|region| self.unload_if_free(world, region));
        self.hold_for_rocks(world);
    }

    /// Unloads a region with those that it is tied to, unless any of them is held or wanted.
    fn unload_if_free(&mut self, world: &mut World, region: Region) {
        if self.far.has_waiting_starts()
            || !self
                .streamer()
                .is_some_and(|(streamer, tiles)| streamer.is_loaded(region) && streamer.is_free(tiles, region))
        {
            return;
        }
        let tied = self.with_tied(world, region);
        if self
            .streamer()
            .is_some_and(|(streamer, tiles)| tied.iter().all(|&(region, _)| streamer.is_free(tiles, region)))
        {
            self.unload(world, tied);
        }
    }

    fn load_needed(&mut self, world: &mut World) -> Result<(), Error> {
        let Some((streamer, _)) = self.streamer() else { return Ok(()) };
        let needed = std::mem::take(&mut streamer.needed);
        self.population += u64::from(!needed.is_empty());
        self.load_all(world, needed)
    }

    /// With those that they are tied to. If it fails, none is loaded.
    fn load_all(&mut self, world: &mut World, mut regions: Vec<Region>) -> Result<(), Error> {
        let (Some(streamer), Some(tiles)) =
            (&self.regions.streamer, self.environment.ground.as_ref().and_then(|ground| ground.tiles()))
        else {
            return Ok(());
        };
        regions.sort_unstable();
        regions.dedup();
        regions.retain(|&region| !streamer.is_loaded(region));
        if regions.is_empty() {
            return Ok(());
        }
        self.regions.add_tied(&mut regions, |region| tiles.is_in_window(region) && !streamer.is_loaded(region));
        let expected = regions.len() as f32 * Region::SIZE.powi(2) * streamer.strewing.density;
        check("the number of loaded rocks", count::<()>(world) + expected as usize, 0..=MAX_ROCKS)?;

        if !streamer.has_begun() {
            // hecs doubles a full archetype, which would be a spike in some later tick.
            let room = self.settings.streaming.most_loaded() * 5 / 4;
            world.reserve::<(Rock, Appearance, Pose, Presence, Dormant, Generated)>(room as u32);
        }
        let stored: Vec<_> = regions.iter().map(|&region| self.regions.read(region)).collect::<Result<_, _>>()?;
        let environment = &self.environment;
        let prepare = |(&region, stored): (&Region, Option<(Vec<u8>, _)>)| match stored {
            Some((bytes, expected)) => {
                Arrival::stored(region, decode_expected(region, &bytes, expected)?, tiles.origin, environment)
            }
            None => Ok(Arrival::generated(region, streamer.order(region).result()?, tiles.origin, environment)),
        };
        let arrivals: Vec<_> = (&regions, stored).into_par_iter().with_min_len(BATCH).map(prepare).collect();
        self.unpack(world, arrivals.into_iter().collect::<Result<_, _>>()?);
        for region in regions {
            if self.regions.shelf.remove(&region).is_some() {
                self.regions.journal.rewrite(region);
            }
            if let Some(streamer) = &mut self.regions.streamer {
                streamer.note_loaded(region);
            }
        }
        Ok(())
    }
}
