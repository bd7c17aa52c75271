//! Writing what has changed to a store.

use std::{collections::BTreeMap, sync::Arc, thread::JoinHandle};

use hecs::World;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tracing::{info_span, instrument};

use super::{
    Changes, RegionChange, Regions, Saved, Store, Writing,
    journal::Change,
    record::{GroundRecord, Header, ShapeRecord, StoredRegion, Summary, damaged, encode},
};
use crate::{
    error::{Error, SaveFault},
    landscape::Region,
    sim::Simulation,
};

/// A region's bytes, with their summary if they come from the store.
type StoredBytes = (Vec<u8>, Option<Summary>);

impl Regions {
    /// A region's bytes from the shelf or the store, if it has any there.
    pub(super) fn read(&self, region: Region) -> Result<Option<StoredBytes>, Error> {
        if let Some(shelved) = self.shelf.get(&region) {
            return Ok(Some((shelved.bytes.clone(), None)));
        }
        let Some(Saved { store: Some(store), regions, .. }) = &self.saved else { return Ok(None) };
        regions.get(&region).map(|&summary| Ok((store.region(region)?, Some(summary)))).transpose()
    }

    fn conclude(&mut self, mut writing: Writing, outcome: Result<(), Error>) -> Result<(), Error> {
        let written = std::mem::take(&mut writing.regions);
        if outcome.is_err() {
            self.shelf.values_mut().for_each(|shelved| shelved.is_being_written = false);
            let is_loaded = |region: &Region| self.streamer.as_ref().is_none_or(|streamer| streamer.is_loaded(*region));
            written.into_keys().filter(is_loaded).for_each(|region| self.journal.rewrite(region));
            return outcome;
        }
        self.shelf.retain(|_, shelved| !shelved.is_being_written);
        let mut regions = self.saved.take().filter(|_| !writing.clears).map(|saved| saved.regions).unwrap_or_default();
        regions.extend(written);
        let store = self.is_streamed().then(|| writing.store.clone());
        self.saved = Some(Saved { store, header: std::mem::take(&mut writing.header), regions });
        Ok(())
    }
}

/// Decodes a region, and refuses it unless it is the one that was `expected`.
pub(super) fn decode_expected(region: Region, bytes: &[u8], expected: Option<Summary>) -> Result<StoredRegion, Error> {
    let stored = StoredRegion::decode(region, bytes)?;
    match expected.is_none_or(|expected| expected == stored.summary) {
        true => Ok(stored),
        false => Err(damaged(format_args!("{region} was changed by something else"))),
    }
}

impl Simulation {
    /// Saves the rocks with their motion, supports, keys and tags, the dug ground and the tick. `game_data` is
    /// stored with them in the same transaction, and [`load`](Self::load) returns it. Call it between ticks.
    ///
    /// A save to the store that was last saved to or loaded from costs what has changed. Any other store gets the
    /// whole world, in place of what it held. After an error the store is as it was, and the next save makes up for it.
    pub fn save(&mut self, world: &mut World, store: &(impl Store + Clone), game_data: &[u8]) -> Result<(), Error> {
        let (writing, changes) = self.gather_changes(world, Arc::new(store.clone()), game_data)?;
        let outcome = info_span!("write_save").in_scope(|| store.write(&changes));
        self.regions.conclude(writing, outcome)
    }

    /// As [`save`](Self::save), but it only gathers the changes, and another thread writes them while you tick on.
    /// [`finish_save`](Self::finish_save) gives the outcome. So does the next save, which waits for this one.
    pub fn begin_save(
        &mut self,
        world: &mut World,
        store: &(impl Store + Clone),
        game_data: &[u8],
    ) -> Result<(), Error> {
        let (mut writing, changes) = self.gather_changes(world, Arc::new(store.clone()), game_data)?;
        let store = store.clone();
        let write = move || info_span!("write_save").in_scope(|| store.write(&changes));
        match std::thread::Builder::new().name("save".into()).spawn(write) {
            Ok(thread) => writing.thread = Some(thread),
            Err(error) => return self.regions.conclude(writing, Err(Error::save(SaveFault::Io, error))),
        }
        self.regions.writing = Some(writing);
        Ok(())
    }

    /// Whether a save is being written, so that [`finish_save`](Self::finish_save) would wait.
    pub fn is_saving(&self) -> bool {
        self.regions
            .writing
            .as_ref()
            .and_then(|writing| writing.thread.as_ref())
            .is_some_and(|thread| !thread.is_finished())
    }

    /// Waits for the save that was [begun](Self::begin_save), if there is one, and returns its outcome.
    pub fn finish_save(&mut self) -> Result<(), Error> {
        let Some(mut writing) = self.regions.writing.take() else { return Ok(()) };
        let outcome = writing.thread.take().map_or(Ok(Ok(())), JoinHandle::join);
        self.regions
            .conclude(writing, outcome.unwrap_or_else(|_| Err(Error::save(SaveFault::Io, "the store panicked"))))
    }

    #[instrument(name = "save", skip_all)]
    fn gather_changes(
        &mut self,
        world: &mut World,
        store: Arc<dyn Store>,
        game_data: &[u8],
    ) -> Result<(Writing, Changes), Error> {
        self.check_between_ticks("a save")?;
        self.check_world(world)?;
        self.finish_save()?;
        let header = store.header()?;
        let clears = self.regions.saved.as_ref().is_none_or(|saved| Some(&saved.header) != header.as_ref());
        let mut written = if clears { self.copy_unloaded()? } else { BTreeMap::new() };

        self.follow_departures(world);
        self.follow_rests(world);
        for (&region, shelved) in &mut self.regions.shelf {
            shelved.is_being_written = true;
            let change = RegionChange { region, appends: false, bytes: shelved.bytes.clone() };
            written.insert(region, (change, Summary::default().plus(&shelved.bytes)));
        }
        written.extend(self.pack_loaded(world, clears).into_iter().map(|packed| (packed.0.region, packed)));

        let summaries: FxHashMap<_, _> = written.iter().map(|(&region, &(_, summary))| (region, summary)).collect();
        let kept = self.regions.saved.iter().filter(|_| !clears).flat_map(|saved| &saved.regions);
        let all = kept.filter(|(region, _)| !summaries.contains_key(region)).chain(&summaries);
        let origin = self.origin_region();
        let header = encode(&Header {
            ground: GroundRecord::of(self.environment.ground.as_ref()),
            shapes: ShapeRecord::of_all(&self.environment.shapes),
            ticks: self.ticks,
            next_id: self.ids.next(),
            origin: [origin.x, origin.z],
            checksum: all.map(|(_, summary)| summary.checksum).fold(0, u32::wrapping_add),
            game_data: game_data.to_vec(),
        });
        let regions = written.into_values().map(|(change, _)| change).collect();
        let writing = Writing { store, clears, header: header.clone(), regions: summaries, thread: None };
        Ok((writing, Changes { clears, header, regions }))
    }

    /// The regions that only the last store has, for a save to another.
    fn copy_unloaded(&self) -> Result<BTreeMap<Region, (RegionChange, Summary)>, Error> {
        let Regions { streamer: Some(streamer), saved: Some(saved), shelf, .. } = &self.regions else {
            return Ok(BTreeMap::new());
        };
        let mut copies = BTreeMap::new();
        for &region in
            saved.regions.keys().filter(|&&region| !streamer.is_loaded(region) && !shelf.contains_key(&region))
        {
            if let Some((bytes, expected)) = self.regions.read(region)? {
                let summary = decode_expected(region, &bytes, expected)?.summary;
                copies.insert(region, (RegionChange { region, appends: false, bytes }, summary));
            }
        }
        Ok(copies)
    }

    /// The loaded regions that a store lacks, which is all that matter if it `clears`. It starts the journal anew.
    fn pack_loaded(&mut self, world: &mut World, clears: bool) -> Vec<(RegionChange, Summary)> {
        let mut changes = std::mem::take(&mut self.regions.journal.changes);
        let (packer, Regions { streamer, saved, .. }) = (self.packer(world), &self.regions);
        for &region in packer.moving.keys() {
            changes.entry(region).or_insert_with(|| Change::Patch(Default::default()));
        }
        let mut whole: FxHashSet<Region> = match (streamer, &self.environment.ground) {
            _ if !clears => FxHashSet::default(),
            (Some(streamer), _) => saved
                .iter()
                .flat_map(|saved| saved.regions.keys().copied())
                .filter(|&region| streamer.is_loaded(region))
                .collect(),
            (None, ground) => {
                let dug = ground.iter().flat_map(|ground| {
                    ground.dug_indices().map(|index| ground.point(index % ground.points(), index / ground.points()))
                });
                dug.map(|point| Region::default().region_at(point)).chain(packer.occupied()).collect()
            }
        };

        let mut packed = Vec::new();
        for (region, change) in changes {
            let stored = saved.as_ref().filter(|_| !clears).and_then(|saved| saved.regions.get(&region));
            if let (Change::Patch(patch), Some(&stored)) = (change, stored) {
                let bytes = packer.patch(region, patch);
                // Patches may double a region, which bounds both the file and what is ever written twice.
                if stored.bytes + bytes.len() <= 2 * stored.whole_bytes {
                    let summary = stored.plus(&bytes);
                    packed.push((RegionChange { region, appends: true, bytes }, summary));
                    continue;
                }
            }
            whole.insert(region);
        }
        packed.par_extend(packer.resting_in(whole.into_iter()).par_iter().map(|(&region, resting)| {
            let bytes = packer.whole(region, resting);
            let summary = Summary::default().plus(&bytes);
            (RegionChange { region, appends: false, bytes }, summary)
        }));

        let moving = packer.moving.iter().flat_map(|(&region, rocks)| rocks.iter().map(move |rock| (region, rock.0)));
        let moving: Vec<_> = moving.filter_map(|(region, entity)| Some((region, packer.key(entity)?))).collect();
        drop(packer);
        self.regions.journal.is_kept = true;
        for (region, key) in moving {
            self.regions.journal.patch(region, |patch| patch.removed.push(key));
        }
        packed
    }
}
