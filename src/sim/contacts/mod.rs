//! The stages that find and solve a step's contacts, among rocks and with the caller's level.

mod claim_contacts;
mod find_contacts;
mod foresee_impacts;
mod hand_over;
mod hooked_impacts;
mod list_impacts;
mod members;
mod touch_level;
mod visitor;

pub(crate) use claim_contacts::ClaimContacts;
pub(crate) use find_contacts::{FindContacts, Scene, start};
pub(crate) use foresee_impacts::ForeseeImpacts;
pub(crate) use hand_over::HandOver;
pub(crate) use hooked_impacts::HookedImpacts;
pub(crate) use list_impacts::ListImpacts;
pub(crate) use members::{Members, hit_speed};
pub(crate) use touch_level::TouchLevel;
