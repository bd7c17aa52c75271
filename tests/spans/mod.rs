//! Records which spans open inside which.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use tracing::span::{Attributes, Id};
use tracing_subscriber::{
    Layer, Registry,
    layer::{Context, SubscriberExt},
};

#[derive(Clone, Default)]
struct Paths(Arc<Mutex<Vec<String>>>);

impl Layer<Registry> for Paths {
    fn on_new_span(&self, _: &Attributes, id: &Id, context: Context<Registry>) {
        let names: Vec<_> = context.span_scope(id).unwrap().from_root().map(|span| span.name()).collect();
        self.0.lock().unwrap().push(names.join("/"));
    }
}

/// The spans that `work` opens on this thread, as `outer/inner`, in order of first opening.
pub fn opened_by(work: impl FnOnce()) -> Vec<String> {
    // With a single subscriber, tracing would let another test's thread turn a span off for good.
    let _second = tracing::Dispatch::new(Registry::default());
    let (paths, mut seen) = (Paths::default(), BTreeSet::new());
    tracing::subscriber::with_default(Registry::default().with(paths.clone()), work);
    let opened = paths.0.lock().unwrap();
    opened.iter().filter(|&path| seen.insert(path)).cloned().collect()
}
