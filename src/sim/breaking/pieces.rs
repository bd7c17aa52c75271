//! Replaces rocks with their pieces.

use glam::Vec3;
use hecs::{Entity, World};
use tracing::instrument;

use super::queue::{Cause, in_rock};
use crate::{
    error::Error,
    landscape::{Fragment, Pose, Shapes},
    limits::check_vector,
    physics::{MAX_SPEED, Velocity},
    sim::{
        Break, Simulation,
        rock::{Motion, Rock, RockState},
        settings::budget,
    },
};

/// The share of a blast's speed that a rock which breaks gives up, to pay for its pieces flying apart.
const BLAST_BURST: f32 = 0.014;

impl Simulation {
    /// Breaks a rock now, whatever its strength, with the smallest pieces nearest to `point`. Returns the pieces,
    /// which go on with the rock's motion. It returns none, and the rock stays, if they would be under
    /// [`least_radius`](crate::BreakingSettings::least_radius).
    pub fn break_rock(&mut self, world: &mut World, entity: Entity, point: Vec3) -> Result<Vec<Entity>, Error> {
        check_vector("point", point, 1e9)?;
        let RockState { pose, radius, .. } = RockState::of(world, entity)?;
        let point = in_rock(point, pose, radius);
        self.shatter(world, entity, Cause { point, ..Cause::default() })
    }

    /// A blast's speed over a rock's breaking speed, if it breaks the rock.
    pub(crate) fn severity_of(&self, kick: Vec3, rock: &Rock) -> Option<f32> {
        let strength = self.environment.material_of(rock.shape).breaking_speed?;
        (kick.length() >= strength).then(|| kick.length() / strength)
    }

    /// Adds a blast's velocity to a rock, which may break it.
    pub(crate) fn kick(&mut self, world: &mut World, entity: Entity, mut kick: Vec3) {
        if let Ok((rock, pose)) = world.query_one_mut::<(&Rock, &Pose)>(entity)
            && let Some(severity) = self.severity_of(kick, rock)
        {
            let point = pose.rotation.conjugate() * -kick.normalize();
            let kept = kick * (1.0 - BLAST_BURST);
            let energy = rock.mass * (kick.length_squared() - kept.length_squared()) / 2.0;
            let cause = Cause { severity, point, energy, kick: if rock.is_anchored { kept } else { Vec3::ZERO } };
            self.breaking.note(entity, rock, cause);
            kick = kept;
        }
        self.push(world, entity, Velocity::linear(kick));
    }

    /// One stage: breaks the rocks that were hit hardest. The others wait for a later tick.
    #[instrument(skip_all)]
    pub fn break_rocks(&mut self, world: &mut World) {
        self.breaking.note_hits(world, &self.members, &self.environment);
        let mut order = std::mem::take(&mut self.breaking.order);
        order.extend(self.breaking.due.iter().map(|(&entity, &(id, cause))| (cause.severity, id, entity)));
        order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut room = budget(self.settings.breaking.per_tick);
        for (.., entity) in order.drain(..) {
            if room == 0 {
                // A burst that came long after its impact would seem to come from nowhere.
                self.breaking.due.entry(entity).and_modify(|(_, cause)| cause.energy /= 2.0);
            } else if let Some((_, cause)) = self.breaking.due.remove(&entity) {
                // A rock may be gone or too small, or the world full.
                room -= usize::from(self.shatter(world, entity, cause).is_ok_and(|pieces| !pieces.is_empty()));
            }
        }
        self.breaking.order = order;
    }

    fn shatter(&mut self, world: &mut World, entity: Entity, cause: Cause) -> Result<Vec<Entity>, Error> {
        let (whole, key, tag) = (RockState::of(world, entity)?, self.key(world, entity)?, self.tag(world, entity));
        let (shape, least) = (whole.shape.unwrap_or_default(), self.settings.breaking.least_radius / whole.radius);
        let fragments = self.environment.shapes.fragments(shape, cause.point, least);
        if fragments.is_empty() {
            return Ok(Vec::new());
        }
        let mut states = pieces_of(&whole, &fragments, cause, &self.environment.shapes);
        if let Some(ground) = &self.environment.ground {
            states.iter_mut().for_each(|piece| piece.pose.position = ground.edge.clamp(piece.pose.position, 0.0));
        }
        let previous = world.get::<&Motion>(entity).map_or(whole.pose, |motion| motion.previous);
        let pieces = self.spawn_all(world, &states)?;
        self.despawn(world, entity)?;
        for (&piece, fragment) in pieces.iter().zip(&fragments) {
            // Between two ticks they are drawn where the rock would be.
            if let Ok(motion) = world.query_one_mut::<&mut Motion>(piece) {
                motion.previous = fragment.pose_in(previous, whole.radius);
            }
        }
        let point = whole.pose.position + whole.pose.rotation * cause.point * whole.radius;
        self.report.broken.push(Break { rock: entity, key, tag, state: whole, point, pieces: pieces.clone() });
        Ok(pieces)
    }
}

/// They share the rock's mass by volume, and move as its parts did. The cause's energy drives them straight away from
/// their common centre, which changes neither their momentum nor their angular momentum.
fn pieces_of(whole: &RockState, fragments: &[Fragment], cause: Cause, shapes: &Shapes) -> Vec<RockState> {
    let shape = whole.shape.unwrap_or_default();
    let hull = |fragment: &Fragment| shapes.hull(shape.with_node(fragment.node));
    let volume = |fragment: &Fragment| hull(fragment).volume() * fragment.radius.powi(3);
    let total: f32 = fragments.iter().map(volume).sum();
    let share = |fragment: &Fragment| volume(fragment) / total;
    let centre: Vec3 = fragments.iter().map(|fragment| fragment.centre * share(fragment)).sum();
    let arm = |fragment: &Fragment| whole.pose.rotation * (fragment.centre - centre) * whole.radius;
    let spread: f32 = fragments.iter().map(|fragment| arm(fragment).length_squared() * share(fragment)).sum();
    let (mass, mut velocity) = (whole.mass.unwrap_or_default(), whole.velocity.unwrap_or_default());

    // Pieces that do not fill the hull exactly may have more inertia than it had, and must then spin more slowly.
    let axis = (whole.pose.rotation.conjugate() * velocity.angular).normalize_or(Vec3::X);
    let inertia = |fragment: &Fragment| {
        let own_axis = fragment.rotation.conjugate() * axis * fragment.radius;
        (own_axis.dot(hull(fragment).inertia() * own_axis) + (fragment.centre - centre).cross(axis).length_squared())
            * share(fragment)
    };
    velocity.angular *=
        (axis.dot(shapes.hull(shape).inertia() * axis) / fragments.iter().map(inertia).sum::<f32>()).sqrt().min(1.0);

    // Per second: the rate at which the cloud of pieces expands.
    let expansion = (2.0 * cause.energy / mass).sqrt().min(MAX_SPEED / 2.0) / spread.sqrt();
    let piece = |fragment: &Fragment| RockState {
        id: None,
        shape: Some(shape.with_node(fragment.node)),
        radius: fragment.radius * whole.radius,
        mass: Some(mass * share(fragment)),
        appearance: whole.appearance,
        pose: fragment.pose_in(whole.pose, whole.radius),
        velocity: Some(Velocity {
            linear: (velocity.at(arm(fragment)) + cause.kick + arm(fragment) * expansion)
                .clamp_length_max(2.0 * MAX_SPEED),
            angular: velocity.angular,
        }),
    };
    fragments.iter().map(piece).collect()
}
