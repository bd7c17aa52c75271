//! What raises dust and spray: the last few seconds' impacts, splashes and blasts, in a fixed budget.
//!
//! It follows the simulation, not a renderer, so the same tick gives the same picture however it is reached.

use std::collections::VecDeque;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use hecs::{Entity, World};
use tracing::instrument;

use crate::{Blast, Break, Impact, Pose, Rock, Simulation, Slowed, Velocity};

pub(super) const MAX_PUFFS: usize = 4096;
pub(super) const MAX_RIPPLES: usize = 32;
/// Seconds.
pub(super) const RIPPLE_LIFE: f32 = 4.0;
const LONGEST_LIFE: f32 = 7.0;
/// The most impacts, splashes and breaks that raise a puff in a second. Together they about fill the budget.
const DUST_RATE: f32 = 420.0;
const SPLASH_RATE: f32 = 60.0;
const BREAK_RATE: f32 = 120.0;
/// With more moving rocks than this, a puff stands for many impacts, and is larger.
const LARGE_SLIDE: f32 = 2500.0;
/// With more puffs of dust than this in the last second they are thinner, or the cloud would hide what raises it.
const CLEAR_AIR: f32 = 25.0;
/// Metres a second below which a rock slips into the water.
const SPLASHING: f32 = 1.5;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Dust,
    Spray,
    Fire,
}

/// As in `shaders/dust.wgsl`. Each is drawn as a few motes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Puff {
    position: Vec3,
    /// Metres.
    radius: f32,
    velocity: Vec3,
    opacity: f32,
    /// Seconds of simulated time.
    birth: f32,
    life: f32,
    /// It ages at the pace of the rock that raised it.
    pace: f32,
    kind: u32,
    seed: u32,
}

impl Puff {
    fn new(kind: Kind, (position, radius): (Vec3, f32), velocity: Vec3, opacity: f32, life: f32) -> Self {
        Self { position, radius, velocity, opacity, life, pace: 1.0, kind: kind as u32, ..Self::zeroed() }
    }
}

/// A ring on the water, or a blast's light.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub position: Vec3,
    /// Metres.
    pub radius: f32,
    pub birth: f32,
}

#[derive(Default)]
pub struct Puffs {
    /// The puff that was raised `n`th is at `n % MAX_PUFFS`.
    pub(super) ring: Vec<Puff>,
    pub(super) raised: usize,
    /// How often the origin has moved them.
    pub(super) shifts: usize,
    /// When the last of them will be gone.
    pub(super) clear_at: f32,
    pub(super) ripples: VecDeque<Event>,
    pub(super) flash: Option<Event>,
    /// About how many puffs impacts and breaks have raised in the last second.
    recent_dust: f32,
    /// Scratch.
    hardest: Vec<Impact>,
    splashes: Vec<(u32, Vec3, f32, Vec3, f32)>,
}

/// When the tick after so many starts.
fn seconds(simulation: &Simulation, ticks: u64) -> f32 {
    (ticks as f64 / f64::from(simulation.settings().tick_rate)) as f32
}

/// How many events of so many a second fall to the last tick.
fn allowance(simulation: &Simulation, rate: f32) -> usize {
    let until = |ticks: u64| (ticks as f64 * f64::from(rate / simulation.settings().tick_rate)) as usize;
    until(simulation.ticks()) - until(simulation.ticks() - 1)
}

fn pace_of(world: &World, rock: Entity) -> f32 {
    world.get::<&Slowed>(rock).map_or(1.0, |slowed| slowed.pace())
}

impl Puffs {
    fn raise(&mut self, birth: f32, puff: Puff) {
        let puff = Puff { birth, seed: (self.raised as u32).wrapping_mul(8), ..puff };
        match self.ring.get_mut(self.raised % MAX_PUFFS) {
            Some(oldest) => *oldest = puff,
            None => self.ring.push(puff),
        }
        self.raised += 1;
        self.clear_at = self.clear_at.max(birth + puff.life / puff.pace);
    }

    fn raise_dust(&mut self, birth: f32, puff: Puff) {
        self.recent_dust += 1.0;
        self.raise(birth, Puff { opacity: puff.opacity * (CLEAR_AIR / self.recent_dust).sqrt().min(1.0), ..puff });
    }

    /// For a shift of the origin.
    pub fn shift(&mut self, offset: Vec3) {
        self.shifts += 1;
        self.ring.iter_mut().for_each(|puff| puff.position += offset);
        self.ripples.iter_mut().chain(&mut self.flash).for_each(|event| event.position += offset);
    }

    /// Call it with each blast, before the tick.
    pub fn blast(&mut self, simulation: &Simulation, blast: Blast) {
        const SPOKES: usize = 14;
        let (birth, at) = (seconds(simulation, simulation.ticks()), blast.position);
        // A wide blast is many charges, and no one ball of fire.
        let size = (blast.radius.sqrt() * blast.speed.min(25.0).sqrt() / 4.0).min(blast.radius);
        if size == 0.0 {
            return;
        }
        self.flash = Some(Event { position: at + Vec3::Y * size, radius: size * 4.0, birth });
        let is_wet = simulation.settings().water_level.is_some_and(|level| at.y < level);
        for spoke in 0..SPOKES {
            let share = spoke as f32 / SPOKES as f32;
            let out = Vec2::from_angle(spoke as f32 * 2.4);
            let out = Vec3::new(out.x, 0.0, out.y);
            let plume = (Vec3::Y * (1.0 + share * 5.0) + out * 1.2) * size;
            if is_wet {
                self.raise(birth, Puff::new(Kind::Spray, (at, size * 0.5), plume * 0.8, 0.9, 2.5));
            } else if simulation.environment().ground.is_some() {
                self.raise(birth, Puff::new(Kind::Dust, (at, size), plume, 0.55, LONGEST_LIFE));
                let spot = at + out * blast.radius * 0.5 * share.sqrt();
                let spot = spot.with_y(spot.y.max(simulation.ground_point(spot.x, spot.z).y));
                let width = (size * 0.8).max(blast.radius * 0.18);
                self.raise(birth, Puff::new(Kind::Dust, (spot, width), out * size * 4.0, 0.4, LONGEST_LIFE * 0.7));
            }
        }
        for rise in [0.5, 2.0, 4.0] {
            self.raise(birth, Puff::new(Kind::Fire, (at, size * 1.1), Vec3::Y * size * rise, 1.0, 0.55));
        }
    }

    /// Call it after each tick.
    #[instrument(name = "raise_dust", skip_all)]
    pub fn follow(&mut self, world: &World, simulation: &Simulation) {
        self.recent_dust *= 1.0 - simulation.environment().timestep;
        if simulation.environment().ground.is_some() {
            self.follow_impacts(world, simulation);
        }
        self.follow_breaks(simulation);
        if let Some(level) = simulation.settings().water_level {
            self.follow_splashes(world, simulation, level);
        }
    }

    fn follow_impacts(&mut self, world: &World, simulation: &Simulation) {
        let birth = seconds(simulation, simulation.ticks() - 1);
        let level = simulation.settings().water_level.unwrap_or(f32::MIN);
        let mut hardest = std::mem::take(&mut self.hardest);
        hardest.extend(simulation.report().impacts.iter().filter(|impact| impact.point.y > level));
        let joules = |impact: &Impact| impact.impulse * impact.speed / 2.0;
        hardest.sort_by(|a, b| joules(b).total_cmp(&joules(a)));
        let scale = (simulation.report().counts.moving as f32 / LARGE_SLIDE).max(1.0).cbrt();
        for impact in hardest.drain(..).take(allowance(simulation, DUST_RATE)) {
            let along = world.get::<&Velocity>(impact.rock).map_or(Vec3::ZERO, |velocity| velocity.linear);
            let radius = (joules(&impact).cbrt() * 0.07).clamp(0.1, 3.0) * scale;
            let velocity = along * 0.7 + Vec3::Y * (impact.speed * 0.3).min(4.0);
            let opacity = (impact.speed * 0.025).min(0.3);
            let life = (1.2 + radius * 2.0).min(LONGEST_LIFE);
            let puff = Puff::new(Kind::Dust, (impact.point, radius), velocity, opacity, life);
            self.raise_dust(birth, Puff { pace: pace_of(world, impact.rock), ..puff });
        }
        self.hardest = hardest;
    }

    /// Those that were hit hardest come first in the report.
    fn follow_breaks(&mut self, simulation: &Simulation) {
        let birth = seconds(simulation, simulation.ticks() - 1);
        let level = simulation.settings().water_level.unwrap_or(f32::MIN);
        let dry = simulation.report().broken.iter().filter(|broken| broken.point.y > level);
        for Break { state, point, .. } in dry.take(allowance(simulation, BREAK_RATE).max(1)) {
            let (radius, along) = (state.radius, state.velocity.unwrap_or_default().linear);
            let life = (1.2 + radius * 1.5).min(LONGEST_LIFE);
            for place in [*point, state.pose.position] {
                self.raise_dust(
                    birth,
                    Puff::new(Kind::Dust, (place, radius), along * 0.6 + Vec3::Y * radius, 0.3, life),
                );
            }
        }
    }

    fn follow_splashes(&mut self, world: &World, simulation: &Simulation, level: f32) {
        let birth = seconds(simulation, simulation.ticks());
        let mut splashes = std::mem::take(&mut self.splashes);
        let rocks = world.view::<(&Rock, &Pose, &Velocity)>();
        for (entity, (rock, pose, velocity)) in
            simulation.report().moved.iter().filter_map(|&rock| Some((rock, rocks.get(rock)?)))
        {
            let wet_at = level + rock.radius() * 0.5;
            let was_dry =
                || simulation.pose_between_ticks(world, entity, 0.0).is_ok_and(|was| was.position.y >= wet_at);
            if pose.position.y < wet_at && velocity.linear.y < -SPLASHING && was_dry() {
                let place = pose.position.with_y(level);
                splashes.push((rock.id(), place, rock.radius(), velocity.linear, pace_of(world, entity)));
            }
        }
        splashes.sort_unstable_by(|a, b| b.2.total_cmp(&a.2).then(a.0.cmp(&b.0)));
        self.ripples.retain(|ripple| birth - ripple.birth < RIPPLE_LIFE);
        for (_, position, radius, velocity, pace) in splashes.drain(..).take(allowance(simulation, SPLASH_RATE).max(1))
        {
            let rise = (-velocity.y * 0.45).min(8.0);
            for share in [0.55, 1.0] {
                let thrown = (velocity * 0.12).with_y(rise * share);
                let puff = Puff::new(Kind::Spray, (position, radius * 1.3), thrown, 1.0, 0.4 + rise * 0.25);
                self.raise(birth, Puff { pace, ..puff });
            }
            if self.ripples.len() < MAX_RIPPLES {
                self.ripples.push_back(Event { position, radius, birth });
            }
        }
        self.splashes = splashes;
    }
}
