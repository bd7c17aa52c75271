//! Solves the tick's contacts, with the moving bodies of the backend among them.

use glam::Vec3;
use hecs::World;
use tracing::instrument;

use super::foresee_impacts::Meeting;
use crate::{
    contact::{Body, Contact, Graph, Slot, Surface},
    landscape::Pose,
    physics::{Heft, Velocity, Visitor},
    sim::{Full, Motion},
};

#[derive(Default)]
pub(in crate::sim) struct SolveContacts {
    guests: Vec<(Slot, Visitor)>,
}

impl SolveContacts {
    /// Returns the visitors that took part, with their slots.
    #[instrument(name = "solve_contacts", skip_all)]
    pub fn run(&mut self, world: &mut World, graph: &mut Graph, meetings: &[Meeting]) -> &[(Slot, Visitor)] {
        for motion in world.query_mut::<&Motion>().with::<&Full>() {
            if let Some(slot) = motion.slot {
                graph.set_in_backend(slot, true);
            }
        }
        self.guests.clear();
        for meetings in meetings.chunk_by(|a, b| a.visitor.id == b.visitor.id) {
            let visitor = meetings[0].visitor;
            let Some(heft) = visitor.heft else { continue };
            let guest = graph.add_guest(guest_body(&visitor, &heft), heft.inverse_inertia.into());
            self.guests.push((guest, visitor));
            for Meeting { rock, gap, .. } in meetings {
                if let Ok((pose, &Motion { slot: Some(slot), .. })) = world.query_one_mut::<(&Pose, &Motion)>(*rock) {
                    let arms =
                        [gap.point - heft.centre_of_mass, gap.point + gap.direction * gap.distance - pose.position];
                    let surface = Surface { friction: heft.friction, restitution: heft.restitution };
                    graph.add_guest_contact(Contact::new([guest, slot], arms, gap.direction, gap.distance, surface));
                }
            }
        }
        graph.solve();
        &self.guests
    }
}

fn guest_body(visitor: &Visitor, heft: &Heft) -> Body {
    let Velocity { linear, angular } = visitor.velocity;
    let linear: Vec3 = linear + angular.cross(heft.centre_of_mass - visitor.centre);
    Body {
        position: heft.centre_of_mass.into(),
        twist: Velocity { linear, angular }.into(),
        radius: visitor.radius,
        mass: heft.mass,
        in_backend: true,
        ..Body::default()
    }
}
