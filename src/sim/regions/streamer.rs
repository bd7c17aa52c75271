//! Decides which regions of a streamed world are loaded.
//!
//! Observers want all within the streaming radius. Moving rocks and the caller's bodies hold those that they can
//! reach. Both get theirs within the tick. A ring further out is loaded ahead, at a pace that depends only on counts.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    error::Error,
    landscape::{Footing, Ground, Order, Region, Strewing, Tiles, WINDOW_REGIONS},
    physics::{Environment, FARTHEST_BODY, Visitor},
    sim::{Settings, settings::KEEP},
};

/// Metres past the radius within which regions are loaded ahead.
const LEAD: f32 = 64.0;
/// Metres that an observer moves, and ticks that pass, before the lists are made anew.
const PLAN_DISTANCE: f32 = 8.0;
const PLAN_PERIOD: u64 = 32;
/// Ticks over which a list of regions to load, or to unload, is spread.
const SPREAD: f32 = 24.0;
/// Ticks for which a region stays after something has held it.
const HOLD: u64 = 4 * PLAN_PERIOD;
/// Regions at the head of the queue that workers generate ahead.
const ORDERS: usize = 8;
/// Metres from the origin to the window's edge.
pub(super) const WINDOW: f32 = WINDOW_REGIONS as f32 * Region::SIZE / 2.0;

/// A list that is worked off a little on each tick, from the back.
#[derive(Default)]
struct Queue {
    regions: Vec<Region>,
    /// Regions that are due, and a share of one.
    due: f32,
}

impl Queue {
    fn take_due(&mut self) -> Vec<Region> {
        let waiting = self.regions.len();
        self.due = if waiting == 0 { 0.0 } else { self.due.fract() + waiting as f32 / SPREAD };
        self.regions.split_off(waiting - (self.due as usize).min(waiting))
    }
}

pub(crate) struct Streamer {
    pub(super) strewing: Arc<Strewing>,
    /// Metres.
    radius: f32,
    loaded: FxHashSet<Region>,
    /// Each with the tick before which something holds it.
    held: FxHashMap<Region, u64>,
    has_begun: bool,
    /// The tick and the observers' places of the last plan.
    planned: Option<(u64, Vec<Vec2>)>,
    coming: Queue,
    leaving: Queue,
    orders: FxHashMap<Region, Arc<Order>>,
    /// The regions to load now.
    pub(super) needed: Vec<Region>,
    /// Scratch: what holds regions.
    pub(super) visitors: Vec<Visitor>,
    pub(super) bodies: Vec<[Vec3; 2]>,
}

/// The regions of the world and of the window that a rectangle touches, as the first and the last.
pub(super) fn span(tiles: &Tiles, [low, high]: [Vec2; 2]) -> [Region; 2] {
    let [first, last] = tiles.world_bounds();
    let (low, high) = (low.max(first).max(Vec2::splat(-WINDOW)), high.min(last.min(Vec2::splat(WINDOW)) - 0.25));
    [low, high].map(|corner| tiles.origin.region_at(corner))
}

fn distance(tiles: &Tiles, region: Region, observers: &[Vec2]) -> f32 {
    let [low, high] = region.bounds(tiles.origin);
    observers
        .iter()
        .map(|&observer| observer.clamp(low, high).distance_squared(observer))
        .fold(f32::MAX, f32::min)
        .sqrt()
}

impl Streamer {
    /// `None` unless the ground is streamed.
    pub fn new(settings: &Settings, environment: &Environment) -> Result<Option<Self>, Error> {
        let Some(tiles) = environment.ground.as_ref().and_then(Ground::tiles) else { return Ok(None) };
        let streaming = &settings.streaming;
        streaming.validate()?;
        if settings.gravity.mutual {
            return Err(Error::invalid(
                "gravity.mutual",
                "cannot be on in a streamed world, since no region would ever rest",
            ));
        }
        let footing = |shape: u8| {
            let material = environment.material_of(crate::ShapeId { shape, variant: 0 });
            let floats = material.density < crate::sim::rock::WATER_DENSITY;
            let waterline = settings.water_level.filter(|_| floats).unwrap_or(f32::MIN);
            Footing {
                shape,
                sliding_slope: material.friction.midpoint(environment.ground_material.friction),
                waterline,
            }
        };
        let strewing = Strewing {
            source: tiles.source.clone(),
            seed: settings.seed,
            density: streaming.rocks_per_square_metre,
            scatter: streaming.scatter(),
            shapes: environment.shapes.clone(),
            footings: environment.shapes.choice(&streaming.shapes)?.members().map(footing).collect(),
        };
        Ok(Some(Self {
            strewing: Arc::new(strewing),
            radius: streaming.radius,
            loaded: FxHashSet::default(),
            held: FxHashMap::default(),
            has_begun: false,
            planned: None,
            coming: Queue::default(),
            leaving: Queue::default(),
            orders: FxHashMap::default(),
            needed: Vec::new(),
            visitors: Vec::new(),
            bodies: Vec::new(),
        }))
    }

    pub(super) fn is_loaded(&self, region: Region) -> bool {
        self.loaded.contains(&region)
    }

    /// Whether a region has ever been loaded.
    pub(super) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(super) fn note_loaded(&mut self, region: Region) {
        self.loaded.insert(region);
        self.orders.remove(&region);
        self.has_begun = true;
    }

    pub(super) fn note_unloaded(&mut self, region: Region) {
        self.loaded.remove(&region);
    }

    /// Metres along x or z that an observer may be from the origin.
    pub(super) fn farthest_observer(&self) -> f32 {
        FARTHEST_BODY - self.reach()
    }

    /// In order.
    pub(super) fn loaded(&self) -> Vec<Region> {
        let mut regions: Vec<_> = self.loaded.iter().copied().collect();
        regions.sort_unstable();
        regions
    }

    pub(super) fn forget_plan(&mut self) {
        self.planned = None;
    }

    /// Asks for all that the observers want, with the ring that would be loaded ahead.
    pub(super) fn want_all(&mut self, tiles: &Tiles, observers: Vec<Vec2>, tick: u64) {
        self.plan(tiles, observers, tick);
        self.needed.append(&mut self.coming.regions);
        // The next tick has yet to hear of the caller's bodies.
        self.forget_plan();
    }

    /// Forgets all that was held and asked for.
    pub(super) fn let_go(&mut self) {
        self.needed.clear();
        self.held.clear();
    }

    /// The regions to load ahead on this tick, and those to unload.
    pub(super) fn take_due(&mut self) -> [Vec<Region>; 2] {
        [self.coming.take_due(), self.leaving.take_due()]
    }

    /// Has workers generate the regions that are due next, unless they are stored.
    pub(super) fn order_ahead(&mut self, is_stored: impl Fn(Region) -> bool) {
        for &region in self.coming.regions.iter().rev().take(ORDERS) {
            if !self.loaded.contains(&region) && !is_stored(region) {
                self.orders.entry(region).or_insert_with(|| Order::new(&self.strewing, region).begin());
            }
        }
    }

    /// The order that workers were given for a region, or a new one.
    pub(super) fn order(&self, region: Region) -> Arc<Order> {
        self.orders.get(&region).cloned().unwrap_or_else(|| Arc::new(Order::new(&self.strewing, region)))
    }

    /// Metres about an observer within which regions are loaded.
    pub(super) fn reach(&self) -> f32 {
        self.radius + LEAD
    }

    pub(super) fn needs_plan(&self, observers: &[Vec2], tick: u64) -> bool {
        self.planned.as_ref().is_none_or(|(then, places)| {
            tick >= then + PLAN_PERIOD
                || places.len() != observers.len()
                || places.iter().zip(observers).any(|(then, &now)| then.distance(now) > PLAN_DISTANCE)
        })
    }

    pub(super) fn plan(&mut self, tiles: &Tiles, observers: Vec<Vec2>, tick: u64) {
        let reach = self.reach();
        let squares = observers.iter().map(|&observer| span(tiles, [observer - reach, observer + reach]));
        let missing =
            squares.flat_map(|[first, last]| first.through(last)).filter(|&region| tiles.tile(region).is_none());
        let mut missing: Vec<_> = missing.map(|region| (distance(tiles, region, &observers), region)).collect();
        missing.retain(|&(distance, _)| distance < reach);
        missing.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        missing.dedup();
        let ahead = missing.partition_point(|&(distance, _)| distance > self.radius + PLAN_DISTANCE);
        self.needed.extend(missing.drain(ahead..).map(|(_, region)| region));
        self.coming.regions = missing.into_iter().map(|(_, region)| region).collect();

        self.orders.retain(|&region, _| distance(tiles, region, &observers) < reach);
        self.planned = Some((tick, observers));
        self.held.retain(|_, until| *until > tick);
        self.leaving.regions = self.loaded.iter().copied().filter(|&region| self.is_free(tiles, region)).collect();
        self.leaving.regions.sort_unstable();
    }

    /// Keeps the regions of a span for a while, and asks for those that are missing.
    pub(super) fn hold(&mut self, [first, last]: [Region; 2], tick: u64) {
        for region in first.through(last) {
            self.held.insert(region, tick + HOLD);
            if !self.is_loaded(region) && self.needed.last() != Some(&region) {
                self.needed.push(region);
            }
        }
    }

    /// Whether the last plan has no observer near a region, and nothing holds it.
    pub(super) fn is_free(&self, tiles: &Tiles, region: Region) -> bool {
        self.planned.as_ref().is_some_and(|(_, observers)| distance(tiles, region, observers) > self.radius + KEEP)
            && !self.held.contains_key(&region)
    }
}
