//! What a save holds of a scene, besides its rocks.

use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::script::Cue;
use crate::{Error, Pour, SaveFault};

/// The app's own data in a save, as JSON. Positions are from the world's centre.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub player: Option<PlayerProgress>,
    /// Those that have begun, with what is left of their counts.
    pub pours: Vec<(DVec3, Pour)>,
    pub waiting: Vec<Cue>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PlayerProgress {
    pub position: DVec3,
    pub rotation: Quat,
    pub velocity: Vec3,
}

impl Progress {
    /// A game's save may have no data. With any of its own, the app would overwrite that.
    pub fn parse(data: &[u8]) -> Result<Self, Error> {
        let foreign =
            || Error::save(SaveFault::OtherWorld, "the save holds another program's data, which would be lost");
        let progress: Self =
            if data.is_empty() { Self::default() } else { serde_json::from_slice(data).map_err(|_| foreign())? };
        progress.pours.iter().try_for_each(|(_, pour)| pour.validate())?;
        Ok(progress)
    }
}
