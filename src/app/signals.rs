//! Signals end the process at once, except while a file is in a state that must not be left behind.

use std::{
    io,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use signal_hook::{consts, flag, low_level};

static MAY_END: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
/// The number of a signal that has arrived, or zero.
static ARRIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static HOLDS: AtomicUsize = AtomicUsize::new(0);

pub(super) fn install() -> io::Result<()> {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut signals = vec![consts::SIGINT, consts::SIGTERM];
    #[cfg(unix)]
    {
        // `nohup` ignores a hang-up and redirects standard error. A handler would undo the first.
        signals.extend(io::IsTerminal::is_terminal(&io::stderr()).then_some(consts::SIGHUP));
        // With a handler, a write past the limit of a file's size fails like any other.
        flag::register(consts::SIGXFSZ, Arc::default())?;
    }
    for signal in signals {
        // In this order, either the handler sees a hold or the hold sees the signal.
        flag::register_usize(signal, ARRIVED.clone(), signal as usize)?;
        flag::register_conditional_default(signal, MAY_END.clone())?;
    }
    Ok(())
}

/// While any lives, a signal waits. Only the main thread makes them.
pub(super) struct Hold(());

impl Hold {
    pub fn new() -> Self {
        if HOLDS.fetch_add(1, SeqCst) == 0 {
            MAY_END.store(false, SeqCst);
            end_if_signalled();
        }
        Self(())
    }

    /// Long work should give up when a signal waits.
    pub fn is_signalled(&self) -> bool {
        ARRIVED.load(SeqCst) != 0
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if HOLDS.fetch_sub(1, SeqCst) == 1 {
            MAY_END.store(true, SeqCst);
            end_if_signalled();
        }
    }
}

fn end_if_signalled() {
    if let signal @ 1.. = ARRIVED.load(SeqCst) {
        // It returns only for a signal that it does not know.
        let _ = low_level::emulate_default_handler(signal as i32);
    }
}
