//! Hears of rocks that leave through `World::despawn` or `World::clear`.
//!
//! hecs tells nobody, so each rock has a private component that reports its own drop. A pointer to its
//! simulation would cost every rock eight bytes, so the reports go through one table for the process.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use glam::Vec3;

/// The bounding sphere of a rock that has gone.
#[derive(Clone, Copy)]
pub(crate) struct Departure {
    pub position: Vec3,
    pub radius: f32,
}

struct Table {
    last_key: u16,
    /// By simulation.
    departures: BTreeMap<u16, Vec<Departure>>,
}

static TABLE: Mutex<Table> = Mutex::new(Table { last_key: 0, departures: BTreeMap::new() });
/// No simulation has this key.
const NOBODY: u16 = 0;

fn table() -> MutexGuard<'static, Table> {
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Presence {
    /// Where the grid has the rock.
    pub position: Vec3,
    /// The high half of an f32, rounded up. The grid's limits are powers of two, so it keeps its layer.
    radius: u16,
    register: u16,
}

impl Presence {
    /// For a rock that the simulation itself removes.
    pub fn sign_out(&mut self) {
        self.register = NOBODY;
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        if self.register != NOBODY
            && let Some(departures) = table().departures.get_mut(&self.register)
        {
            departures
                .push(Departure { position: self.position, radius: f32::from_bits(u32::from(self.radius) << 16) });
        }
    }
}

/// One simulation's place in the table.
pub(crate) struct Register(u16);

impl Register {
    /// `None` if 65,535 simulations exist already. Keys go round, so that the rocks of a simulation that
    /// has ended are not taken for those of the next.
    pub fn open() -> Option<Self> {
        let mut table = table();
        let mut keys = (1..=u16::MAX).map(|step| table.last_key.wrapping_add(step)).chain([table.last_key]);
        let key = keys.find(|key| *key != NOBODY && !table.departures.contains_key(key))?;
        table.last_key = key;
        table.departures.insert(key, Vec::new());
        Some(Self(key))
    }

    pub fn sign_in(&self, position: Vec3, radius: f32) -> Presence {
        Presence { position, radius: radius.to_bits().div_ceil(1 << 16) as u16, register: self.0 }
    }

    pub fn has(&self, presence: &Presence) -> bool {
        presence.register == self.0
    }

    pub fn take_departures(&self) -> Vec<Departure> {
        table().departures.get_mut(&self.0).map(std::mem::take).unwrap_or_default()
    }
}

impl Drop for Register {
    fn drop(&mut self) {
        table().departures.remove(&self.0);
    }
}
