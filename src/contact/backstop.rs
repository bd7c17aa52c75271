//! Keeps rocks on their side of a thin wall, whatever the solve made of a crowd that drives them at it.

use glam::Vec3A;

use super::{bodies::Bodies, body::Contact, loads::Loads, solver::Solver};

/// The share of its inner radius by which a rock's centre stays clear.
const NEAREST_CENTRE: f32 = 0.7;
/// In a corner, stopping a rock at one wall can drive it at the other.
const ROUNDS: usize = 3;

/// `outside` are the contacts whose first body is no rock.
pub(super) fn backstop(all: &Bodies, outside: &[Contact], solver: &mut Solver, loads: &mut Loads) {
    for _ in 0..ROUNDS {
        let mut has_deflected = false;
        for contact in outside {
            let ([wall, slot], normal) = (contact.bodies, Vec3A::from(contact.normal));
            let rock = &all.bodies[slot.index()];
            let height = contact.gap - (rock.rotation * contact.anchors[1]).dot(contact.normal);
            let room = height - NEAREST_CENTRE * all.forms[rock.shape.index()].inner_radius * rock.radius;
            let is_moving = all.states[wall.index()].is_moving;
            let surface = if is_moving { solver.result(wall)[0].at(contact.arms[0].into()) } else { Vec3A::ZERO };
            let excess = (surface - solver.result(slot)[0].linear).dot(normal) - room.max(0.0) / all.space.timestep;
            if excess > 1e-3 && solver.coupling.pushes_rocks(wall) {
                solver.deflect(slot, normal * excess);
                loads.deflect(slot, normal * excess);
                has_deflected = true;
            }
        }
        if !has_deflected {
            break;
        }
    }
}
