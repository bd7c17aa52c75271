//! Starting a world from a save.

use std::sync::Arc;

use hecs::World;
use rayon::prelude::*;
use tracing::instrument;

use super::{
    Saved, Store,
    record::{Header, HeightsRecord, StoredRegion, damaged, decode},
    unpacking::Arrival,
};
use crate::{
    error::Error,
    landscape::Region,
    sim::{
        Simulation,
        rock::{FIRST_GENERATED, Ids},
    },
};

/// Regions that are read before they are decoded together. It bounds the memory held for a streamed world's.
const BATCH: usize = 256;

impl Simulation {
    /// Loads a save, and returns the game's data that was saved with it. An empty store gives `None`, and leaves
    /// the world empty for you to fill. The rocks are in the report's [`loaded`](crate::TickReport::loaded).
    ///
    /// The simulation must be new, with the ground and the shapes that the saved one started with. Put your
    /// colliders back before the next tick, since a rock that lay on one falls without it. A streamed world gets its
    /// [`origin`](Self::origin) back, and loads regions as observers come near them.
    ///
    /// It checks the whole save, and changes nothing if that fails.
    #[instrument(skip_all)]
    pub fn load(&mut self, world: &mut World, store: &(impl Store + Clone)) -> Result<Option<Vec<u8>>, Error> {
        self.check_world(world)?;
        let is_dug = self.environment.ground.as_ref().is_some_and(|ground| ground.dug_indices().next().is_some());
        let has_regions = self.regions.streamer.as_ref().is_some_and(|streamer| streamer.has_begun());
        if self.ticks > 0 || self.ids.next() > 0 || self.regions.saved.is_some() || is_dug || has_regions {
            return Err(Error::invalid("loading", "needs a new Simulation, with no rocks, edits or ticks yet"));
        }
        let Some(header_bytes) = store.header()? else { return Ok(None) };
        let (header, _) = decode::<Header>(&header_bytes, "its header")?;
        header.check_world(&self.environment)?;
        let origin = Region { x: header.origin[0], z: header.origin[1] };
        if !self.may_be_origin(origin) || header.next_id > Ids::FIRST_TRANSIENT || header.ticks > u64::MAX / 2 {
            return Err(damaged("its header is out of range"));
        }
        let mut contents = Contents::default();
        let mut regions = store.regions()?;
        regions.sort_unstable();
        for regions in regions.chunks(BATCH) {
            self.read_regions(store, regions, &mut contents)?;
        }
        contents.check(&header)?;
        let Contents { summaries, keys, ties, arrivals, dug } = contents;
        let ground = self.environment.ground.as_ref();
        let edit = ground.map(|ground| ground.check_edit(dug)).transpose().map_err(damaged)?.flatten();

        if let Some(ground) = &mut self.environment.ground {
            ground.move_origin(origin);
            if let Some(edit) = edit {
                ground.apply(&edit);
                self.report.open().dug.push(edit.region.clone());
                self.for_backend.edited_ground.push(edit.region);
            }
        }
        (self.ticks, self.supports.tick) = (header.ticks, header.ticks);
        self.ids.reserve_below(header.next_id);
        keys.into_iter().filter(|&key| key < FIRST_GENERATED).for_each(|id| self.ids.take(id as u32..id as u32 + 1));
        ties.into_iter().for_each(|(first, second)| self.regions.tie(first, second));
        let store = self.regions.is_streamed().then(|| Arc::new(store.clone()) as Arc<dyn Store>);
        self.regions.saved = Some(Saved { store, header: header_bytes, regions: summaries.into_iter().collect() });
        self.regions.journal.is_kept = true;
        self.reserve_archetypes(world, arrivals.iter().map(|arrival| arrival.rocks.len()).sum(), true);
        self.unpack(world, arrivals);
        self.population += 1;
        Ok(Some(header.game_data))
    }

    fn read_regions(&self, store: &impl Store, regions: &[Region], contents: &mut Contents) -> Result<(), Error> {
        let bytes: Vec<_> = regions.iter().map(|&region| store.region(region)).collect::<Result<_, _>>()?;
        let (environment, is_streamed) = (&self.environment, self.regions.is_streamed());
        let decoded: Vec<_> =
            (regions, bytes).into_par_iter().map(|(&region, bytes)| StoredRegion::decode(region, &bytes)).collect();
        for (&region, stored) in regions.iter().zip(decoded) {
            let mut stored = stored?;
            contents.summaries.push((region, stored.summary));
            contents.keys.extend(stored.rocks.iter().map(|(_, rock)| rock.key));
            contents.ties.extend(stored.ties.iter().map(|&[x, z]| (region, Region { x, z })).filter(|_| is_streamed));
            if let HeightsRecord::Dug(heights) = &mut stored.heights {
                contents.dug.extend(heights.drain(..).map(|(index, height)| (index as usize, height)));
            }
            // A streamed world's regions are only checked now.
            let arrival =
                Arrival::stored(region, stored, if is_streamed { region } else { Region::default() }, environment)?;
            contents.arrivals.extend((!is_streamed).then_some(arrival));
        }
        Ok(())
    }
}

/// All that a save's regions hold.
#[derive(Default)]
struct Contents {
    summaries: Vec<(Region, super::record::Summary)>,
    keys: Vec<u64>,
    ties: Vec<(Region, Region)>,
    /// Of a fixed world.
    arrivals: Vec<Arrival>,
    dug: Vec<(usize, f32)>,
}

impl Contents {
    fn check(&mut self, header: &Header) -> Result<(), Error> {
        if self.summaries.iter().map(|(_, summary)| summary.checksum).fold(0, u32::wrapping_add) != header.checksum {
            return Err(damaged("a region is missing, or is from another save"));
        }
        self.keys.par_sort_unstable();
        let is_unknown = |key: &&u64| (u64::from(header.next_id)..FIRST_GENERATED).contains(key);
        let twice = self.keys.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| &pair[0]);
        match twice.or_else(|| self.keys.iter().find(is_unknown)) {
            Some(key) => Err(damaged(format_args!("the key {key} is doubled, or was never given out"))),
            None => Ok(()),
        }
    }
}
