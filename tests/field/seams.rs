//! A tier change alters neither pose nor velocity.

use rockfield::{
    BodyId, BodyState, FullTierBackend, Rock, RockState, Simulation, Tier, Velocity,
    hecs::{Entity, World},
};

/// Runs the second half of a tick, and holds each rock that gained or lost a body to that body's state.
pub fn after_physics(simulation: &mut Simulation, world: &mut World, backend: &mut impl FullTierBackend) {
    let mut bodies = world.query::<(Entity, &BodyId)>().with::<(&Rock, &Velocity)>();
    let stepped: Vec<(Entity, Option<BodyState>)> =
        bodies.iter().map(|(rock, &body)| (rock, backend.state(body))).collect();
    drop(bodies);
    let earlier = simulation.report().tier_changes.len();
    simulation.after_physics(world, backend);

    for change in &simulation.report().tier_changes[earlier..] {
        let rock = RockState::of(world, change.entity).unwrap();
        let body = match (change.from, change.to) {
            (_, Tier::Full) => backend.state(*world.get::<&BodyId>(change.entity).unwrap()),
            (Tier::Full, _) => {
                // Mutual gravity, a neighbour with no body, the level and the world's edge act on it after the step.
                let (at, reach) = (rock.pose.position, rock.radius + 1.0);
                let edge = simulation.environment().ground.as_ref().map_or(f32::MAX, |ground| ground.size() / 2.0);
                let is_alone = simulation.rocks_within(world, at, 20.0).len() == 1 && !backend.obstacles()(at, reach);
                let state = stepped.iter().find(|(entity, _)| *entity == change.entity).and_then(|&(_, state)| state);
                state.filter(|state| {
                    // So does the ground, on a body that has yielded its contacts and so has no footing of its own.
                    let sweep = reach + state.velocity.linear.length() * simulation.environment().timestep;
                    let is_airborne = at.y - simulation.ground_point(at.x, at.z).y > 2.0 * sweep;
                    is_alone
                        && at.x.abs().max(at.z.abs()) + sweep < edge
                        && (state.has_footing || is_airborne || edge == f32::MAX)
                        && !simulation.settings().gravity.mutual
                        && state.pose == rock.pose
                        && state.velocity.linear.is_finite()
                })
            }
            _ => None,
        };
        if let Some(body) = body {
            assert_eq!(
                (body.pose, body.velocity),
                (rock.pose, rock.velocity.unwrap_or(body.velocity)),
                "at {change:?}"
            );
        }
    }
}
