//! The part of [`Rocks`] that outlasts a run: saves, keys and tags.

use bevy::math::DVec3;
use rockfield::{Error, Store};

use crate::{RockId, Rocks, field::Field};

impl Rocks<'_, '_> {
    /// Saves the rocks and the dug ground, with `game_data` of your own. After the first, it costs what has changed.
    pub fn save(&mut self, store: &(impl Store + Clone), game_data: &[u8]) -> Result<(), Error> {
        self.field.strew()?;
        let (simulation, world) = self.parts();
        simulation.save(world, store, game_data)
    }

    /// As [`save`](Self::save), but another thread writes it. [`finish_save`](Self::finish_save) gives the outcome.
    pub fn begin_save(&mut self, store: &(impl Store + Clone), game_data: &[u8]) -> Result<(), Error> {
        self.field.strew()?;
        let (simulation, world) = self.parts();
        simulation.begin_save(world, store, game_data)
    }

    /// Whether [`finish_save`](Self::finish_save) would wait.
    pub fn is_saving(&self) -> bool {
        self.field.simulation.is_saving()
    }

    /// Waits for the save that was begun, if there is one, and returns its outcome.
    pub fn finish_save(&mut self) -> Result<(), Error> {
        self.field.simulation.finish_save()
    }

    /// Replaces all rocks and the ground with those of a save, and returns your data. The
    /// [`RockField`](crate::RockField) must have the ground and the shapes that the saved one had. With an empty
    /// store it returns `None`. Then, and after an error, the world goes on as it was.
    ///
    /// A streamed world gets its [`origin`](Self::origin) back, so the transforms that you saved with it fit again.
    pub fn load(&mut self, store: &(impl Store + Clone)) -> Result<Option<Vec<u8>>, Error> {
        self.finish_save()?;
        let mut loaded = Field::new(&self.description)?;
        let game_data = loaded.simulation.load(&mut loaded.world, store)?;
        if game_data.is_some() {
            self.field.replace_with(loaded);
        }
        Ok(game_data)
    }

    /// A rock's name across saves and streaming, which a [`RockId`] does not outlast.
    pub fn key(&self, rock: RockId) -> Result<u64, Error> {
        self.field.simulation.key(&self.field.world, self.field.entity(rock))
    }

    /// What [`set_tag`](Self::set_tag) gave a rock.
    pub fn tag(&self, rock: RockId) -> Option<u64> {
        self.field.simulation.tag(&self.field.world, self.field.entity(rock))
    }

    /// Gives a rock a number of yours, which is saved and streamed with it.
    pub fn set_tag(&mut self, rock: RockId, tag: Option<u64>) -> Result<(), Error> {
        let (simulation, world, rock) = self.parts_for(rock);
        simulation.set_tag(world, rock, tag)
    }

    /// Where Bevy's origin is, in metres from the world's centre. It is zero unless the ground is streamed.
    pub fn origin(&self) -> DVec3 {
        self.field.simulation.origin()
    }
}
