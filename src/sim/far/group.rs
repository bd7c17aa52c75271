//! Far rocks that are stepped together, on a contact graph of their own.
//!
//! The world goes on while a step is paused. So the graph hears of changes only between steps. Until then, a rock
//! that has left is still solved in its old place, and its result is dropped.

use std::ops::Range;

use glam::Vec3;
use hecs::{Entity, World};
use rustc_hash::FxHashSet;

use super::footprint::Footprint;
use crate::{
    contact::{Paused, Progress, Slot, Work, cost},
    landscape::Pose,
    physics::{Environment, FullTierBackend, MAX_SPEED, Velocity},
    sim::{
        Settings, TickReport,
        breaking::Breaking,
        contacts::{FindContacts, ListImpacts, Members, Scene, TouchLevel, start},
        grid::Grid,
        rock::{GroupId, Lookup, Motion, Presence, Rock, Slowed, Step},
        sleep::{RecordSupports, Settle, Sleeper},
        supports::Supports,
    },
};

/// What a step borrows for one tick.
pub(super) struct Context<'a, B> {
    pub world: &'a mut World,
    pub backend: &'a mut B,
    pub environment: &'a Environment,
    pub settings: &'a Settings,
    pub grid: &'a mut Grid,
    pub supports: &'a mut Supports,
    pub shown: &'a mut FxHashSet<Entity>,
    pub impacts: &'a mut ListImpacts,
    pub breaking: &'a mut Breaking,
    pub report: &'a mut TickReport,
    pub tick: u64,
}

pub(super) struct Group {
    pub members: Members,
    pub footprint: Footprint,
    /// Metres from the nearest observer.
    pub distance: f32,
    /// Steps a tick, at most 1.
    pub pace: f32,
    /// Rocks that have woken, slept or left since this step began.
    pub news: Vec<Entity>,
    /// Likewise, of the caller's.
    pub changed_colliders: Vec<u64>,
    /// Where its rocks touch something of the caller's that moves or can move.
    pub live_points: Vec<Vec3>,
    /// Rocks that take part from the next step on.
    joining: Vec<Entity>,
    /// The moving rocks that were despawned or moved by hand since this step began.
    departed: Vec<Slot>,
    work: Work,
    /// What the last step cost, over the number of its rocks.
    cost_of_rock: f64,
    /// The last tick in which this step has moved a rock.
    pub committed_in: Option<u64>,
    pub commit_lookup: CommitLookup,
    pub settle: Settle,
    find_contacts: FindContacts,
    pub touch_level: TouchLevel,
    pub record_supports: RecordSupports,
    /// Scratch.
    pub sleepers: Vec<Sleeper>,
    lookup: Lookup<(&'static Rock, &'static Pose, &'static mut Velocity, &'static mut Motion)>,
}

impl Group {
    pub fn new(id: GroupId, distance: f32, environment: &Environment, settings: &Settings) -> Self {
        Self {
            members: Members::new(id, environment, settings),
            footprint: Footprint::default(),
            distance,
            pace: 1.0,
            news: Vec::new(),
            changed_colliders: Vec::new(),
            live_points: Vec::new(),
            joining: Vec::new(),
            departed: Vec::new(),
            work: Work::default(),
            cost_of_rock: 1.0,
            committed_in: None,
            commit_lookup: Lookup::default(),
            settle: Settle::default(),
            find_contacts: FindContacts::default(),
            touch_level: TouchLevel::default(),
            record_supports: RecordSupports::default(),
            sleepers: Vec::new(),
            lookup: Lookup::default(),
        }
    }

    pub fn id(&self) -> GroupId {
        self.members.group
    }

    pub fn rocks(&self) -> usize {
        self.members.graph.moving() + self.joining.len()
    }

    /// What a step is expected to cost.
    pub fn load(&self) -> f64 {
        self.rocks().max(1) as f64 * self.cost_of_rock
    }

    /// Takes a moving rock that has no body. It stands still until the next step begins.
    pub fn enlist<B>(&mut self, entity: Entity, context: &mut Context<B>) {
        let Context { world, environment, report, tick, .. } = context;
        let Ok((rock, pose, velocity, motion)) = world.query_one_mut::<(&Rock, &Pose, &Velocity, &mut Motion)>(entity)
        else {
            return;
        };
        self.footprint.add(rock, pose, velocity, environment.timestep);
        self.joining.push(entity);
        if motion.transfer(self.id()) == GroupId::NEAR {
            motion.previous = *pose;
            let mut slowed = Slowed::new(self.pace);
            if std::mem::take(&mut motion.is_placed) {
                slowed.note_move(entity, *tick, &mut report.moved);
            }
            _ = world.insert_one(entity, slowed);
        }
    }

    pub fn note_departure(&mut self, rock: Entity) {
        self.departed.extend(self.members.moving_slot(rock));
        self.news.push(rock);
    }

    /// Spends up to `allowance` steps of one rock, and returns what is left of that. It moves no rock twice.
    pub fn advance(&mut self, allowance: f64, context: &mut Context<impl FullTierBackend>) -> f64 {
        let (mut work, first_woken) = (std::mem::take(&mut self.work), context.report.started.len());
        work.allowance += allowance;
        let (was_under_way, mut may_commit) = (work.has_begun(), true);
        // A step that fits in a tick starts with the next. A slower one wastes nothing.
        while work.resume(|work| self.step(work, context, may_commit)).is_ok() {
            self.cost_of_rock = (std::mem::take(&mut work.spent) / self.rocks().max(1) as f64).clamp(1.0, 4.0);
            may_commit = self.committed_in.take() != Some(context.tick);
            if !was_under_way || self.pace == 1.0 {
                break;
            }
        }
        for &entity in &context.report.started[first_woken..] {
            if let Ok((rock, pose, velocity, slowed)) =
                context.world.query_one_mut::<(&Rock, &Pose, &Velocity, &mut Slowed)>(entity)
            {
                self.footprint.add(rock, pose, velocity, context.environment.timestep);
                slowed.pace = self.pace;
            }
        }
        let left = work.allowance.max(0.0);
        work.allowance -= left;
        self.work = work;
        left
    }

    /// The stages are those of a near tick, without the backend's bodies.
    fn step(&mut self, work: &mut Work, context: &mut Context<impl FullTierBackend>, may_commit: bool) -> Progress {
        work.stage(|work| self.catch_up_with_world(work, context))?;
        let (slots, cost) = (self.members.graph.slots(), self.members.graph.cost_by_slot(cost::GATHER));
        work.spread(slots, cost, |slots| self.apply_forces(slots, context))?;

        let Context { world, backend, environment, grid, supports, report, .. } = context;
        self.find_contacts.update_bodies(work, world, &mut self.members, environment)?;
        self.find_contacts.run(work, world, &mut self.members, Scene { supports, grid, environment, report })?;
        work.stage(|work| {
            self.touch_level.find_touches(work, *backend, &self.members, environment.timestep)?;
            // Those rocks are near from the next tick on, before this step can move them.
            match self.touch_level.drop_live_touches(&mut self.live_points) {
                true => Err(Paused),
                false => self.touch_level.add_contacts(work, &mut self.members.graph),
            }
        })?;
        self.members.graph.solve(work)?;
        work.stage(|work| {
            let Self { members, touch_level, .. } = self;
            work.once(touch_level.touches.len() as f32 * cost::LOOK, || touch_level.keep_impulses(&members.graph))?;
            context.impacts.gather_hardest(work, world, members, &touch_level.touches, context.settings.impacts.limit)
        })?;

        work.stage(|work| {
            if !may_commit {
                return Err(Paused);
            }
            let (slots, cost) = (self.members.graph.slots(), self.members.graph.cost_by_slot(cost::COMMIT));
            work.spread(slots, cost, |slots| self.commit_slots(slots, context))?;
            self.footprint.finish_renewal();
            Ok(())
        })?;
        work.unsized_pass(cost::LOOK, || {
            context.breaking.note_hits(context.world, &self.members, context.environment)
        })?;
        self.fall_asleep(work, context)
    }

    fn catch_up_with_world(&mut self, work: &mut Work, context: &mut Context<impl FullTierBackend>) -> Progress {
        let Self { members, news, joining, departed, .. } = self;
        let (world, environment) = (&mut *context.world, context.environment);
        work.stage(|work| members.restart_beside(work, world, departed).map(|()| departed.clear()))?;
        work.stage(|work| {
            work.spread(news.len(), cost::LOOK * 5.0, |due| {
                news[due].iter().for_each(|&rock| members.refresh(world, context.grid, rock));
            })?;
            news.clear();
            Ok(())
        })?;
        work.spread(joining.len(), cost::CHANGE, |due| {
            // With room for the resting rocks that they will meet.
            members.reserve(if due.start == 0 { 2 * joining.len() } else { 0 });
            joining[due].iter().for_each(|&rock| start(world, members, environment, rock));
        })?;
        joining.clear();
        self.changed_colliders.clear();
        self.settle.still.clear();
        self.footprint.begin_renewal();
        Ok(())
    }

    fn apply_forces(&mut self, slots: Range<usize>, context: &mut Context<impl FullTierBackend>) {
        let mut rocks = self.lookup.view(context.world);
        for slot in self.members.graph.moving_slots(slots) {
            let Some((rock, pose, velocity, motion)) = self.members.entity(slot).and_then(|rock| rocks.get_mut(rock))
            else {
                continue;
            };
            if self.members.steps(motion, slot) {
                if let Some(level) = context.settings.water_level {
                    motion.immersion.act(rock, pose, velocity, level, context.environment);
                }
                (velocity.linear, motion.step) = (velocity.linear.clamp_length_max(MAX_SPEED), Step::Solved);
            }
        }
    }
}

pub(super) type CommitLookup = Lookup<(
    &'static Rock,
    &'static mut Pose,
    &'static mut Velocity,
    &'static mut Motion,
    &'static mut Presence,
    &'static mut Slowed,
)>;
