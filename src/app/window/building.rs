//! A world being built on another thread, while the window goes on.

use std::{
    ops::ControlFlow,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

use crate::{
    SaveFile,
    app::{Backend, Scene},
    config::Config,
};

/// Dropping it cancels the build.
pub(super) struct Building {
    pub config: Config,
    thread: JoinHandle<anyhow::Result<Scene>>,
    /// The bits of an f32. The thread stops when nobody holds this any more.
    share: Arc<AtomicU32>,
}

impl Building {
    pub fn start(config: Config, save: Option<SaveFile>) -> Self {
        let share = Arc::new(AtomicU32::new(0));
        let watched = Arc::downgrade(&share);
        let progress = move |share: f32| {
            let Some(watched) = watched.upgrade() else { return ControlFlow::Break(()) };
            watched.store(share.to_bits(), Relaxed);
            ControlFlow::Continue(())
        };
        let ordered = config.clone();
        let thread = std::thread::spawn(move || Scene::build_while(ordered, Backend::Rapier, save.as_ref(), &progress));
        Self { config, thread, share }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Stack;

    #[test]
    fn a_build_that_nobody_waits_for_stops_early() {
        let config = Stack::new(Some("million"), &[""; 0]).unwrap().load().unwrap();
        let Building { thread, share, .. } = Building::start(config, None);
        drop(share);
        let scene = thread.join().unwrap().unwrap();
        assert_eq!(scene.world.query::<&crate::Rock>().iter().count(), 0);
    }
}
