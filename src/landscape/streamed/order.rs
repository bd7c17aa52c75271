//! Generates a region on a worker, before the tick that needs it.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
};

use super::{Generation, Strewing};
use crate::{error::Error, landscape::Region};

/// Whoever first asks for the result does the work. So a tick never waits for a pool that is busy, and the result
/// does not depend on timing.
pub(crate) struct Order {
    strewing: Arc<Strewing>,
    region: Region,
    result: OnceLock<Result<Generation, Error>>,
}

impl Order {
    pub fn new(strewing: &Arc<Strewing>, region: Region) -> Self {
        Self { strewing: strewing.clone(), region, result: OnceLock::new() }
    }

    /// Hands it to the current rayon pool, which skips it if it has been dropped by then.
    pub fn begin(self) -> Arc<Self> {
        let order = Arc::new(self);
        let waiting = Arc::downgrade(&order);
        // rayon would abort on a panic in the game's `Land`. It comes again on the thread that needs the result.
        rayon::spawn(move || {
            _ = catch_unwind(AssertUnwindSafe(|| waiting.upgrade().map(|order| order.result().is_ok())))
        });
        order
    }

    pub fn result(&self) -> Result<&Generation, Error> {
        self.result.get_or_init(|| self.strewing.generate(self.region)).as_ref().map_err(Error::clone)
    }
}
