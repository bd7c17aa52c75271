//! What earlier releases promised. Files here are added to, and never edited: a failure means that
//! the change breaks a user.

#[cfg(feature = "app")]
mod app_0_1;
mod quarry_0_1;
mod save_games;
#[cfg(feature = "app")]
mod saves_1;
mod scatter_0_1;
