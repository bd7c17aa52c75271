//! The baseline of a caller who inserts fixed bodies by cell, near the player and near what moves, and
//! makes them dynamic when neared.

use std::collections::{BTreeSet, HashMap};

use rockfield::{
    Blast, Pose, Rock,
    glam::{IVec2, Vec2, Vec3, Vec3Swizzles},
    rapier3d::prelude::{RigidBodyHandle, RigidBodyType},
};

use crate::{
    baselines::Engine,
    walker::{Ball, Ours, Path, Walk},
};

/// Metres: a cell's side, our Full radius, and the largest rock's radius.
const CELL: f32 = 4.0;
const RADIUS: f32 = 12.0;
const LARGEST: f32 = 1.6;

type Cell = (i32, i32);

fn cell_of(point: Vec2) -> Cell {
    (point / CELL).floor().as_ivec2().into()
}

fn cells_in(low: Vec2, high: Vec2) -> impl Iterator<Item = Cell> {
    let (low, high) = (cell_of(low), cell_of(high));
    (low.0..=high.0).flat_map(move |x| (low.1..=high.1).map(move |z| (x, z)))
}

fn cells_about(centre: Vec2, radius: f32) -> impl Iterator<Item = Cell> {
    let is_near = move |&cell: &Cell| ((IVec2::from(cell).as_vec2() + 0.5) * CELL).distance(centre) < radius;
    cells_in(centre - radius, centre + radius).filter(is_near)
}

pub struct Streamed {
    engine: Engine,
    ball: Ball,
    /// By id. The pose is the last in which it rested.
    rocks: Vec<(Rock, Pose, Option<RigidBodyHandle>)>,
    /// By those poses.
    cells: HashMap<Cell, Vec<usize>>,
    loaded: BTreeSet<Cell>,
    /// Ticks from one batch of changes to the next.
    period: u32,
    ticks: u32,
}

impl Streamed {
    pub fn new(like: &Ours, period: u32) -> Self {
        let mut engine = Engine::new(like);
        engine.add_ground();
        let ball = Ball::insert(&mut engine.physics, Path::Lap);
        let rocks: Vec<_> = like.rocks().into_iter().map(|(rock, pose)| (rock, pose, None)).collect();
        let mut cells = HashMap::<_, Vec<_>>::new();
        for (id, (_, pose, _)) in rocks.iter().enumerate() {
            cells.entry(cell_of(pose.position.xz())).or_default().push(id);
        }
        Self { engine, ball, rocks, cells, loaded: BTreeSet::new(), period, ticks: 0 }
    }

    fn load(&mut self, cell: Cell) {
        if self.loaded.insert(cell) {
            for &id in self.cells.get(&cell).into_iter().flatten() {
                let (rock, pose, body) = &mut self.rocks[id];
                body.get_or_insert_with(|| self.engine.add_rock(rock, *pose, RigidBodyType::Fixed));
            }
        }
    }

    /// Its moving rocks stay.
    fn unload(&mut self, cell: Cell) {
        self.loaded.remove(&cell);
        for &id in self.cells.get(&cell).into_iter().flatten() {
            if let Some(body) = self.rocks[id].2.take_if(|body| self.engine.physics.bodies[*body].is_fixed()) {
                self.engine.physics.remove_body(body);
            }
        }
    }

    /// Files a rock where it has come to rest.
    fn refile(&mut self, body: RigidBodyHandle) {
        let body = &self.engine.physics.bodies[body];
        let (id, pose) = (body.user_data as usize, Pose { position: body.translation(), rotation: *body.rotation() });
        let old = std::mem::replace(&mut self.rocks[id].1, pose);
        self.cells.entry(cell_of(old.position.xz())).or_default().retain(|&other| other != id);
        self.cells.entry(cell_of(pose.position.xz())).or_default().push(id);
        self.load(cell_of(pose.position.xz()));
    }

    fn stream(&mut self, player: Vec3) {
        self.engine.fix_sleepers().into_iter().for_each(|body| self.refile(body));
        // A body enters rapier's tree a step after it is inserted, so cells are loaded a batch early.
        let reached = self.engine.sweeps(2 * self.period + 1);
        let reached = reached.iter().flat_map(|sweep| cells_in(sweep.mins.xz() - LARGEST, sweep.maxs.xz() + LARGEST));
        let wanted: BTreeSet<Cell> = cells_about(player.xz(), RADIUS).chain(reached).collect();
        let (gone, new): (Vec<Cell>, Vec<Cell>) =
            self.loaded.symmetric_difference(&wanted).partition(|cell| self.loaded.contains(cell));
        gone.into_iter().for_each(|cell| self.unload(cell));
        new.into_iter().for_each(|cell| self.load(cell));
        self.engine.free_within(&self.engine.sweeps(self.period + 1));
    }
}

impl Walk for Streamed {
    fn tick(&mut self) {
        let player = self.ball.steer(&mut self.engine.physics);
        if self.ticks.is_multiple_of(self.period) {
            self.stream(player);
        }
        self.ticks += 1;
        self.engine.physics.step();
    }

    fn blast(&mut self, blast: Blast) {
        cells_about(blast.position.xz(), blast.radius + CELL).for_each(|cell| self.load(cell));
        self.rocks.iter().filter_map(|(.., body)| *body).for_each(|body| self.engine.throw(body, blast));
    }

    fn positions(&self) -> Vec<Vec3> {
        let now = |body: RigidBodyHandle| self.engine.physics.bodies[body].translation();
        self.rocks.iter().map(|(_, pose, body)| body.map_or(pose.position, now)).collect()
    }

    fn moving(&self) -> usize {
        self.engine.moving()
    }
}
