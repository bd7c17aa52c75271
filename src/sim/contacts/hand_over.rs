//! Tells the backend what changed outside it: water, impulses, rests that ended, and what rocks with
//! no body do to its bodies. Its step is then the truth for those.

use hecs::World;
use tracing::instrument;

use crate::{
    contact::{Graph, with_room},
    landscape::Pose,
    physics::{BodyId, FullTierBackend, Velocity},
    sim::rock::{InBackend, Motion, Rock},
};

/// Metres a second. A body whose speed changes by more in a tick has been hit, and gets that at once:
/// spread over the step, it would first sink into what it hit.
const IMPACT: f32 = 1.0;

enum Order {
    Drive,
    Press(Velocity),
    Place(Pose),
}

pub(crate) struct HandOver {
    /// By rock id: the body, its velocity and its weight.
    orders: Vec<(u32, Order, BodyId, Velocity, f32)>,
}

impl Default for HandOver {
    fn default() -> Self {
        Self { orders: with_room() }
    }
}

impl HandOver {
    #[instrument(name = "hand_over", skip_all)]
    pub fn run(&mut self, world: &mut World, backend: &mut impl FullTierBackend, graph: &Graph) {
        for (rock, &pose, &velocity, motion, &body) in
            world.query_mut::<(&Rock, &Pose, &Velocity, &mut Motion, &BodyId)>()
        {
            if std::mem::take(&mut motion.is_placed) {
                self.orders.push((rock.id, Order::Place(pose), body, velocity, 1.0));
            }
            let Some(slot) = motion.slot else { continue };
            let weight = motion.immersion.weight();
            if motion.has_our_contacts {
                let (travel, weight) =
                    graph.twists(slot).map_or((velocity, weight), |[travel, _]| (travel.into(), 0.0));
                motion.in_backend = InBackend::Current { weight };
                self.orders.push((rock.id, Order::Drive, body, travel, weight));
                continue;
            }
            let is_stale = motion.in_backend != InBackend::Current { weight };
            motion.in_backend = InBackend::Current { weight };
            let change = Velocity::from(graph.handover(slot)[0]);
            if change != Velocity::default() {
                let is_hit = graph
                    .twists(slot)
                    .is_some_and(|[travel, _]| travel.linear.distance(velocity.linear.into()) > IMPACT);
                let (order, velocity) =
                    if is_hit { (Order::Drive, velocity.plus(change)) } else { (Order::Press(change), velocity) };
                self.orders.push((rock.id, order, body, velocity, weight));
            } else if is_stale {
                self.orders.push((rock.id, Order::Drive, body, velocity, weight));
            }
        }
        self.orders.sort_unstable_by_key(|(id, order, ..)| (*id, matches!(order, Order::Place(_))));
        for (_, order, body, velocity, weight) in self.orders.drain(..) {
            match order {
                Order::Place(pose) => backend.place(body, pose),
                Order::Drive => backend.drive(body, velocity, weight),
                Order::Press(change) => {
                    backend.drive(body, velocity, weight);
                    backend.press(body, change);
                }
            }
        }
    }
}
