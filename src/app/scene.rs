//! A world built from settings, and its tick. The app embeds the library here, as a game would.

use std::collections::VecDeque;

use glam::{DVec3, Vec2, Vec3};
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use tracing::{info_span, instrument};

use super::{
    engine::StepTimes,
    meadow::Meadow,
    observers::Observers,
    physics::Physics,
    player::Player,
    progress::{PlayerProgress, Progress},
    script::{Cue, Script},
    site, tracy,
    walls::Walls,
};
use crate::{
    Blast, Crater, Pose, Pour, Pouring, RockState, Simulation, Tier, TierSettings,
    config::Config,
    render::{Look, Moment, Puffs},
};

/// The oldest thrown rock makes way past this many.
const MAX_THROWN: usize = 1024;

/// All that reaches a tick from outside. Recordings store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// The player's heading; `None` leaves it to the autopilot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steer: Option<Vec2>,
    /// The camera, where it is an observer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eye: Option<Vec3>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Blast(Blast),
    Throw { position: Vec3, velocity: Vec3, radius: f32 },
    SetTiers(TierSettings),
    Pour(Pour),
    Dig(Crater),
    SetSurface { friction: f32, restitution: f32 },
}

impl Action {
    /// The same, after the origin has shifted.
    fn shifted(mut self, offset: Vec3) -> Self {
        match &mut self {
            Self::Blast(Blast { position, .. }) | Self::Pour(Pour { position, .. }) | Self::Throw { position, .. } => {
                *position += offset
            }
            Self::Dig(crater) => crater.position += Vec2::new(offset.x, offset.z),
            Self::SetTiers(_) | Self::SetSurface { .. } => {}
        }
        self
    }
}

pub struct Scene {
    pub config: Config,
    pub world: World,
    pub simulation: Simulation,
    pub observers: Observers,
    pub(super) step_times: StepTimes,
    pub(super) meadow: Option<Meadow>,
    pub(super) physics: Physics,
    pub(super) walls: Walls,
    pub(super) player: Option<Player>,
    pub(super) script: Script,
    /// Each with its position from the world's centre.
    pub(super) pours: Vec<(DVec3, Pouring)>,
    pub(super) thrown: VecDeque<Entity>,
    pub(super) puffs: Puffs,
    /// See [`Moment::relief`].
    pub(super) relief: (f32, f32),
}

impl Scene {
    /// Before the first tick, places the observers and loads what they see. An `eye` is about the present origin.
    pub(super) fn look_from(&mut self, eye: Option<Vec3>) -> anyhow::Result<()> {
        self.place_observers(self.simulation.ticks(), eye)?;
        self.simulation.load_regions(&mut self.world)?;
        self.follow_script()
    }

    /// `begun` are those of a save. They replace the settings' pours that had begun by then.
    pub(super) fn start_pours(&mut self, begun: Option<Vec<(DVec3, Pour)>>) -> Result<(), crate::Error> {
        for (&pour, index) in self.config.pours.iter().zip(0..) {
            let pouring = Pouring::new(pour, self.config.scatter(), self.config.seed, index)?;
            if begun.is_none() || !pouring.has_begun(&self.simulation) {
                self.pours.push((pour.position.as_dvec3(), pouring));
            }
        }
        begun.into_iter().flatten().try_for_each(|(position, pour)| self.add_pour(position, pour))
    }

    fn add_pour(&mut self, position: DVec3, pour: Pour) -> Result<(), crate::Error> {
        // Past the indices of the settings' pours, and another for each tick.
        let index = (self.simulation.ticks() + 1) << 32 | self.pours.len() as u64;
        self.pours.push((position, Pouring::new(pour, self.config.scatter(), self.config.seed, index)?));
        Ok(())
    }

    /// What a save needs besides the rocks.
    pub(super) fn progress(&self) -> Progress {
        let player = self.player.as_ref().map(|&Player { pose: Pose { position, rotation }, velocity, .. }| {
            PlayerProgress { position: self.simulation.origin() + position.as_dvec3(), rotation, velocity }
        });
        let begun = self.pours.iter().filter(|(_, pouring)| pouring.has_begun(&self.simulation));
        let pours =
            begun.map(|(position, pouring)| (*position, Pour { position: Vec3::ZERO, ..pouring.pour })).collect();
        Progress { player, pours, waiting: self.script.waiting.clone() }
    }

    /// Ticks in one lap of the player.
    pub fn lap_ticks(&self) -> u64 {
        (super::player::LAP_TIME * f64::from(self.config.time.tick_rate)).round() as u64
    }

    #[instrument(skip_all)]
    pub fn tick(&mut self, input: &Input) -> anyhow::Result<()> {
        let tick = self.simulation.ticks() + 1;
        let time = self.seconds(tick);
        let shift = self.move_observers(tick, input)?;
        input.actions.iter().try_for_each(|&action| self.act(action.shifted(shift)))?;
        self.script.advance(tick);
        self.follow_script()?;
        if !self.pours.is_empty() {
            self.pour()?;
        }

        let Self { world, simulation, player, .. } = self;
        match &mut self.physics {
            Physics::Rapier(engine, ball) => {
                simulation.before_physics(world, &mut engine.backend())?;
                self.step_times = info_span!("physics_step").in_scope(|| engine.step());
                if let (Some(player), Some(ball)) = (player.as_mut(), ball) {
                    player.arrive(ball.state(&engine.physics));
                }
                simulation.after_physics(world, &mut engine.backend());
            }
            Physics::Stub(stub) => {
                stub.calls.clear();
                simulation.before_physics(world, stub)?;
                info_span!("physics_step").in_scope(|| stub.step(simulation.environment()));
                if let Some(player) =
                    player.as_mut().filter(|player| !player.is_left_behind(simulation.environment().ground.as_ref()))
                {
                    player.arrive(player.coast(simulation.environment().ground.as_ref()));
                }
                simulation.after_physics(world, stub);
            }
        }
        if let Some(meadow) = &mut self.meadow {
            meadow.update_grass(
                world,
                simulation,
                player.as_ref().map(|player| (player.pose.position, player.pilot.radius)),
                time as f32,
            );
        }
        self.puffs.follow(&self.world, &self.simulation);
        tracy::plot_tick(&self.simulation, self.step_times, || self.promotions());
        Ok(())
    }

    fn seconds(&self, ticks: u64) -> f64 {
        ticks as f64 / f64::from(self.config.time.tick_rate)
    }

    /// Returns the shift of the origin.
    #[instrument(skip_all)]
    fn move_observers(&mut self, tick: u64, input: &Input) -> Result<Vec3, crate::Error> {
        let (ground, time) = (self.simulation.environment().ground.as_ref(), self.seconds(tick));
        if let Some(player) = self.player.as_mut().filter(|player| !player.is_left_behind(ground)) {
            (player.pose.position, player.velocity) =
                player.pilot.steer(ground, (player.pose.position, player.velocity), time, input.steer);
            self.physics.place_player(player);
        }
        self.place_observers(tick, input.eye)
    }

    /// Takes the origin with them, and returns its shift.
    fn place_observers(&mut self, tick: u64, eye: Option<Vec3>) -> Result<Vec3, crate::Error> {
        let (time, position) = (self.seconds(tick), self.player.as_ref().map(|player| player.pose.position));
        self.observers.place(&mut self.world, &self.simulation, time, position, eye);
        let shift = self.physics.recentre(&mut self.simulation, &mut self.world)?;
        if shift != Vec3::ZERO {
            self.player.iter_mut().for_each(|player| self.physics.follow_shift(player, shift));
            self.meadow.iter_mut().for_each(|meadow| meadow.shift(&mut self.world, shift));
            self.puffs.shift(shift);
            // About the new origin their places are finer, and they have the right ground under them.
            let position = self.player.as_ref().map(|player| player.pose.position);
            self.observers.place(&mut self.world, &self.simulation, time, position, None);
        }
        Ok(shift)
    }

    fn follow_script(&mut self) -> anyhow::Result<()> {
        let origin = self.simulation.origin();
        let cues = self.script.take_due(&self.config, origin);
        site::spawn(&mut self.simulation, &mut self.world, &self.walls, &self.config, &cues)?;
        for cue in cues {
            match cue {
                Cue::Crater(index) => self.act(Action::Dig(self.config.craters[index].crater(origin)))?,
                Cue::Blast(index) => self.act(Action::Blast(self.config.blasts[index].blast(origin)))?,
                Cue::Placed(_) | Cue::Stack(_) | Cue::BrickWall(_) => {}
            }
        }
        Ok(())
    }

    #[instrument(skip_all)]
    fn pour(&mut self) -> Result<(), crate::Error> {
        let origin = self.simulation.origin();
        for (position, pouring) in &mut self.pours {
            pouring.pour.position = (*position - origin).as_vec3();
            let is_in_wall = |centre, radius| self.walls.touch(centre + origin.as_vec3(), radius);
            let rocks = pouring.next_rocks(&self.simulation, &mut self.world, is_in_wall);
            if !rocks.is_empty() {
                self.simulation.spawn_all(&mut self.world, &rocks)?;
            }
        }
        self.pours.retain(|(_, pouring)| !pouring.is_done());
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<(), crate::Error> {
        match action {
            Action::Blast(blast) => {
                self.simulation.blast(&mut self.world, blast)?;
                self.puffs.blast(&self.simulation, blast);
                Ok(())
            }
            Action::SetSurface { friction, restitution } => {
                self.simulation.set_surface(friction, restitution)?;
                if let Physics::Rapier(engine, _) = &mut self.physics {
                    engine.set_wall_material(self.simulation.environment().ground_material);
                }
                Ok(())
            }
            Action::Dig(crater) => {
                self.simulation.dig(&mut self.world, crater)?;
                if let Some(player) = self.player.as_mut().filter(|_| crater.depth < 0.0) {
                    player.surface(self.simulation.environment().ground.as_ref());
                    self.physics.place_player(player);
                }
                Ok(())
            }
            Action::SetTiers(tiers) => self.simulation.set_tiers(tiers),
            Action::Pour(pour) => self.add_pour(self.simulation.origin() + pour.position.as_dvec3(), pour),
            // A full world has no room for one more.
            Action::Throw { .. } if self.simulation.report().counts.total() == Simulation::MAX_ROCKS => Ok(()),
            Action::Throw { position, velocity, radius } => {
                let position = site::within_edge(&self.simulation, position);
                self.thrown.push_back(
                    self.simulation.spawn(&mut self.world, RockState::new(position, radius).thrown(velocity))?,
                );
                let excess = self.thrown.len().saturating_sub(MAX_THROWN);
                // One that has gone with its region stays in the world.
                self.thrown.drain(..excess).for_each(|oldest| _ = self.simulation.despawn(&mut self.world, oldest));
                Ok(())
            }
        }
    }

    /// Shifts the player, to see how much a run owes to chance.
    pub fn nudge_player(&mut self, offset: Vec3) {
        if let Some(player) = &mut self.player {
            player.pose.position += offset;
        }
    }

    /// The bodies made in the last tick.
    pub fn promotions(&self) -> usize {
        self.simulation.report().tier_changes.iter().filter(|change| change.to == Tier::Full).count()
    }

    /// What to draw, `blend` of the way through the last tick.
    pub fn moment(&self, blend: f32) -> Moment<'_> {
        let player = self.player.as_ref().map(|player| (player.previous.lerp(player.pose, blend), player.pilot.radius));
        Moment {
            world: &self.world,
            simulation: &self.simulation,
            blend,
            player,
            walls: &self.config.walls,
            puffs: &self.puffs,
            relief: self.relief,
        }
    }

    pub fn look(&self) -> Look<'_> {
        Look {
            graphics: &self.config.graphics,
            wind: &self.config.wind,
            grass: self.config.grass.enabled,
            tiers: false,
        }
    }
}
