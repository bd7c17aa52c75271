//! Keeps rocks on their side of a thin wall, whatever the solve made of a pile that drives them at it.

use glam::Vec3A;

use super::{block::Place, bodies::Bodies, body::Slot, loads::Handover, point::Contact, solver::Solver};

/// The share of its inner radius by which a rock's centre stays clear.
const NEAREST_CENTRE: f32 = 0.7;
/// In a corner, stopping a rock at one wall can drive it at the other.
const ROUNDS: usize = 3;

/// `outside` are the contacts on the caller's level, and `heights` the metres from each to its rock's centre.
pub(super) fn backstop(
    bodies: &Bodies,
    places: &[Place],
    (outside, heights): (&[Contact], &[f32]),
    solver: &mut Solver,
    handover: &mut Handover,
) {
    for _ in 0..ROUNDS {
        let mut has_deflected = false;
        for (contact, height) in outside.iter().zip(heights) {
            let ([wall, slot], normal) = (contact.bodies, Vec3A::from(contact.normal));
            let rock = bodies.body(slot);
            let room = height - NEAREST_CENTRE * bodies.hulls.of(rock.shape).inner_radius * rock.radius;
            let travel = |slot: Slot| solver.result(places[slot.index()])[0];
            let closing = (travel(wall).at(contact.arms[0].into()) - travel(slot).linear).dot(normal);
            let excess = closing - room.max(0.0) / bodies.timestep;
            if excess > 1e-3 && solver.coupling.pushes_rocks(wall) {
                solver.deflect(places[slot.index()], normal * excess);
                handover.change(slot)[0].linear += normal * excess;
                has_deflected = true;
            }
        }
        if !has_deflected {
            break;
        }
    }
}
