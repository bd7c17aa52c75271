//! Range checks, whose errors name the key and the limit.

use std::{fmt::Display, ops::RangeInclusive};

use crate::Error;

/// Refuses a value outside `range`, which NaN always is.
pub(crate) fn check<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(Error::invalid(key, format!("({value}) must be from {low} to the limit of {high}")))
}

/// Refuses a vector with a component beyond `limit` either way.
pub(crate) fn check_vector(key: &str, vector: impl Into<[f32; 3]>, limit: f32) -> Result<(), Error> {
    vector.into().into_iter().try_for_each(|value| check(key, value, -limit..=limit))
}
