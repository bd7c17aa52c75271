//! Settings by their dotted names.

use toml::{Table, Value};

use super::scenes::DEFAULTS;

/// The keys that have no default.
const OPTIONAL: &str = "terrain.heightmap terrain.byte_order camera.eye camera.look_at rocks.ring.inner_radius rocks.ring.outer_radius \
    rocks.ring.thickness rocks.placed.position rocks.placed.radius rocks.placed.velocity rocks.placed.mass \
    rocks.placed.shape rocks.placed.colour observers.path observers.speed blasts.time blasts.position blasts.radius \
    blasts.speed pours.position pours.radius pours.rate pours.count pours.time pours.radius_range stacks.position \
    stacks.radius stacks.count stacks.radius_range walls.position walls.size walls.rotation rocks.mask \
    craters.time craters.position craters.radius craters.depth walls.surface_velocity terrain.vertical_scale terrain.horizontal_scale \
    streaming.radius rocks.breaking_speed rocks.placed.size rocks.placed.rotation brick_walls.position brick_walls.size \
    brick_walls.brick brick_walls.heading brick_walls.colour";

/// Every key that a file may have.
pub fn keys() -> Vec<String> {
    let defaults: Table = DEFAULTS.parse().expect("the embedded defaults are TOML");
    let leaves = defaults.into_iter().flat_map(|(section, value)| match value {
        Value::Table(table) => table.keys().map(|key| format!("{section}.{key}")).collect(),
        _ => vec![section],
    });
    leaves.chain(OPTIONAL.split_whitespace().map(String::from)).collect()
}

/// The real key or table that is spelled most like `unknown`, or has its name in another table.
pub(super) fn nearest(unknown: &str) -> String {
    let keys = keys();
    let tables = keys.iter().flat_map(|key| key.match_indices('.').map(|(dot, _)| &key[..dot]));
    let last = |key: &str| key.rsplit('.').next().unwrap_or(key).to_lowercase();
    let likeness = |key: &&str| {
        let score = strsim::jaro_winkler(&last(key), &last(unknown)) * 2.0
            + strsim::normalized_damerau_levenshtein(key, unknown);
        (score * 1e6) as u32
    };
    keys.iter().map(String::as_str).chain(tables).max_by_key(likeness).unwrap_or_default().to_owned()
}

pub(crate) fn lookup<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    let mut parts = key.split('.');
    let first = table.get(parts.next()?);
    parts.fold(first, |value, part| value?.get(part))
}
