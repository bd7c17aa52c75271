//! A world being built on another thread, while the window goes on.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

use crate::{
    app::{Backend, Scene},
    config::Config,
};

pub(super) struct Building {
    thread: JoinHandle<anyhow::Result<Scene>>,
    /// The bits of an f32.
    share: Arc<AtomicU32>,
}

impl Building {
    pub fn start(config: Config) -> Self {
        let share = Arc::new(AtomicU32::new(0));
        let progress = share.clone();
        Self {
            thread: std::thread::spawn(move || {
                Scene::build(config, Backend::Rapier, &|share| progress.store(share.to_bits(), Relaxed))
            }),
            share,
        }
    }

    pub fn share(&self) -> f32 {
        f32::from_bits(self.share.load(Relaxed))
    }

    pub fn is_done(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn finish(self) -> anyhow::Result<Scene> {
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
