//! Every rock's 32 bytes on the GPU, in pages. After start-up only rocks that changed are sent.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::{Entity, Satisfies, World};
use rustc_hash::FxHashSet;
use wgpu::BufferUsages;

use super::{
    Gpu,
    bindings::{Binding, Bindings},
    constants::{CELL_SLOTS, FLAG_LIVE, FLAG_PIECE, FLAG_PLAYER, FLAG_WALLS, PAGE_SLOTS},
    pipelines::{Shader, per_instance},
    slots::Slots,
};
use crate::{Appearance, Dormant, Full, Pose, Rock, ShapeId, Shapes, Simplified, Simulation, Slowed, Velocity};

/// The least room for rocks that are spawned later. A large world gets a hundredth of its count.
const SPARE_SLOTS: usize = 1 << 14;
/// The most changes in one write.
const BATCH: usize = 1 << 16;

/// As `Cell` in `shaders/instance.wgsl`.
const EMPTY_CELL: [[f32; 4]; 2] = [[1e30, 1e30, 1e30, 0.0], [-1e30; 4]];

/// As in `shaders/instance.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Instance {
    position: Vec3,
    radius: f32,
    rotation: [i16; 4],
    colour: [u8; 4],
    traits: [u8; 4],
}

impl Instance {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = per_instance(
        size_of::<Self>(),
        &wgpu::vertex_attr_array![0 => Float32x4, 1 => Snorm16x4, 2 => Unorm8x4, 3 => Uint8x4],
    );

    fn posed(pose: Pose, radius: f32, colour: [u8; 4], traits: [u8; 4]) -> Self {
        Self {
            position: pose.position,
            radius,
            rotation: pose.rotation.to_array().map(|part| (part * f32::from(i16::MAX)) as i16),
            colour,
            traits,
        }
    }

    pub fn player(pose: Pose, radius: f32) -> Self {
        Self::posed(pose, radius, [0; 4], [0, 0, FLAG_PLAYER, 0])
    }

    pub fn walls(origin: Vec3) -> Self {
        Self::posed(Pose::at(-origin), 1.0, [0; 4], [0, 0, FLAG_WALLS, 0])
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Change {
    slot: u32,
    instance: Instance,
}

pub(super) struct Page {
    pub instances: wgpu::Buffer,
    pub cells: wgpu::Buffer,
    pub cell_count: usize,
    bindings: Bindings,
}

type Source<'a> = (
    &'a Rock,
    &'a Appearance,
    &'a Pose,
    Satisfies<&'a Velocity>,
    Option<&'a Slowed>,
    Satisfies<&'a Full>,
    Satisfies<&'a Simplified>,
);

pub(super) struct Instances {
    pub pages: Vec<Page>,
    slots: Slots,
    /// Resting rocks to send with the next frame.
    stale: Vec<Entity>,
    /// Rocks that have moved since the cached shadows were drawn.
    uncached: FxHashSet<Entity>,
    /// The pieces that any rock has had, and those of them whose meshes have yet to be sent.
    pub pieces: FxHashSet<ShapeId>,
    pub new_pieces: Vec<ShapeId>,
    /// Tiers are sent only while they are shown.
    shows_tiers: bool,
    /// The first entry is a header.
    changes: Vec<Change>,
    changes_buffer: wgpu::Buffer,
    scatter: wgpu::ComputePipeline,
    origin_shift: wgpu::Buffer,
    shift: wgpu::ComputePipeline,
}

impl Instances {
    /// Sends every rock. `progress` gets the share that is done.
    pub fn new(gpu: &Gpu, world: &World, simulation: &Simulation, progress: &dyn Fn(f32)) -> Self {
        let rocks = count_rocks(world);
        let wanted = match simulation.environment().ground.as_ref().is_some_and(|ground| ground.is_streamed()) {
            // A region leaves its last cell half empty.
            true => rocks.max(simulation.settings().streaming.most_loaded()) * 4 / 3,
            false => rocks,
        };
        let total = (wanted + SPARE_SLOTS.max(rocks / 100)).next_multiple_of(CELL_SLOTS);
        let slots = Slots::new(world, total / CELL_SLOTS);
        let origin_shift = gpu.buffer("origin shift", 16, BufferUsages::UNIFORM);
        let changes_buffer =
            gpu.buffer("changed rocks", (total.min(BATCH) + 1) * size_of::<Change>(), BufferUsages::STORAGE);
        let page = |index: usize| {
            let len = (total - index * PAGE_SLOTS).min(PAGE_SLOTS);
            let instances = gpu.buffer("rock instances", len * size_of::<Instance>(), BufferUsages::STORAGE);
            let cells = gpu.buffer_of("rock cells", &vec![EMPTY_CELL; len / CELL_SLOTS], BufferUsages::STORAGE);
            let number = gpu.buffer_of("page number", &[index as u32], BufferUsages::UNIFORM);
            let bindings = Bindings::new(
                gpu,
                "upload",
                &[
                    Binding::Read(&changes_buffer),
                    Binding::Uniform(&number),
                    Binding::Write(&instances),
                    Binding::Write(&cells),
                    Binding::Uniform(&origin_shift),
                ],
            );
            Page { instances, cells, cell_count: len / CELL_SLOTS, bindings }
        };
        let pages: Vec<Page> = (0..total.div_ceil(PAGE_SLOTS)).map(page).collect();
        let shader = Shader::new(gpu, "upload", 1);
        let [scatter, shift] =
            ["scatter", "shift"].map(|entry_point| shader.compute(entry_point, &[&pages[0].bindings]));
        let mut changes = Vec::with_capacity(BATCH + 1);
        changes.push(Change::zeroed());
        let mut instances = Self {
            pages,
            slots,
            stale: Vec::new(),
            uncached: FxHashSet::default(),
            pieces: FxHashSet::default(),
            new_pieces: Vec::new(),
            shows_tiers: false,
            changes,
            changes_buffer,
            scatter,
            origin_shift,
            shift,
        };

        for (done, (entity, rock)) in world.query::<(Entity, Source)>().iter().enumerate() {
            if let (_, _, _, true, ..) = rock {
                instances.uncached.insert(entity);
            }
            if instances.push(gpu, entity, rock, None) {
                // Or the staging copies of all rocks would exist at once.
                gpu.finish();
                progress(done as f32 / total as f32);
            }
        }
        instances.submit(gpu);
        instances
    }

    pub fn slot_count(&self) -> usize {
        self.pages.iter().map(|page| page.cell_count * CELL_SLOTS).sum()
    }

    pub fn has_room_for(&self, world: &World) -> bool {
        count_rocks(world) <= self.slot_count()
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.pages.iter().map(|page| page.instances.size() + page.cells.size()).sum::<u64>()
            + self.changes_buffer.size()
    }

    /// Notes that a rock's rest ended. Returns whether the cached shadows may have it.
    pub fn start(&mut self, entity: Entity) -> bool {
        self.uncached.insert(entity)
    }

    /// Notes that a rock is gone. Returns whether the cached shadows may have it.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        self.slots.vacate(entity);
        !self.uncached.remove(&entity)
    }

    /// Notes what else a tick changed.
    pub fn follow(&mut self, report: &crate::TickReport) {
        // The first report lists the scatter, which has been sent.
        let spawned = report.spawned.iter().filter(|&&entity| !self.slots.has(entity));
        for &entity in report.settled.iter().chain(spawned) {
            self.stale.push(entity);
            self.uncached.insert(entity);
        }
        self.stale.extend(report.loaded.iter().filter(|&&entity| !self.slots.has(entity)));
        if self.shows_tiers {
            self.stale.extend(report.tier_changes.iter().map(|change| change.entity));
        }
    }

    /// Moves every rock with the origin. Call it before the frame's changes are gathered.
    pub fn shift(&self, gpu: &Gpu, offset: Vec3) {
        gpu.write(&self.origin_shift, &[offset]);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.shift);
        for page in &self.pages {
            pass.set_bind_group(0, &page.bindings.group, &[]);
            pass.dispatch_workgroups(page.cell_count as u32, 1, 1);
        }
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
    }

    /// Hands the rocks that have settled over to the cached shadows, which are about to be drawn.
    pub fn recache(&mut self, world: &World) {
        self.stale.extend(self.uncached.extract_if(|&entity| !world.satisfies::<&Velocity>(entity)));
    }

    /// Gathers the frame's changes for [`Self::encode`], and returns their bytes. `blend` is the share of a tick since
    /// the last.
    pub fn gather(
        &mut self,
        gpu: &Gpu,
        world: &World,
        simulation: &Simulation,
        blend: f32,
        shows_tiers: bool,
    ) -> usize {
        if std::mem::replace(&mut self.shows_tiers, shows_tiers) != shows_tiers {
            self.stale.extend(world.query::<Entity>().with::<&Rock>().without::<&Dormant>().iter());
        }
        let mut stale = std::mem::take(&mut self.stale);
        let mut sent = 0;
        for entity in stale.drain(..) {
            if let Ok(rock) = world.query_one::<hecs::Without<Source, &Velocity>>(entity).get() {
                self.push(gpu, entity, rock, None);
                sent += 1;
            }
        }
        self.stale = stale;
        let rocks = world.view::<Source>();
        let push = |entity, pose| {
            rocks.get(entity).into_iter().for_each(|rock| _ = self.push(gpu, entity, rock, Some(pose)));
            sent += 1;
        };
        simulation.for_each_moving(world, blend.clamp(0.0, 1.0), push).expect("the blend is a share");
        while let Some(slot) = self.slots.next_to_blank() {
            self.send(gpu, Change { slot, instance: Instance::zeroed() });
            sent += 1;
        }
        sent * size_of::<Change>()
    }

    /// A moving rock is `drawn` between two of its poses. Returns whether that filled a batch, and so sent it.
    #[inline]
    fn push(
        &mut self,
        gpu: &Gpu,
        entity: Entity,
        rock: <Source as hecs::Query>::Item<'_>,
        drawn: Option<Pose>,
    ) -> bool {
        let (rock, appearance, &pose, is_moving, slowed, full, simplified) = rock;
        let slot = self.slots.claim(entity, pose.position);
        let live = is_moving || self.uncached.contains(&entity);
        let is_slowed = slowed.is_some_and(|slowed| slowed.pace() < 1.0);
        let tier = if is_slowed { 3 } else { u8::from(full) * 2 + u8::from(simplified) };
        let (shape, is_piece) = (rock.shape(), rock.shape().is_piece());
        if is_piece && self.pieces.insert(shape) {
            self.new_pieces.push(shape);
        }
        let flags = u8::from(is_piece) * FLAG_PIECE + u8::from(live) * FLAG_LIVE + u8::from(self.shows_tiers) * tier;
        let [red, green, blue] = appearance.colour;
        let hull = usize::from(shape.shape) * Shapes::VARIANTS + usize::from(shape.variant) % Shapes::VARIANTS;
        // The stone's pattern depends only on what a rock keeps when it is saved or streamed.
        let mixed = (rock.radius().to_bits() ^ u32::from_le_bytes([red, green, blue, 0])).wrapping_mul(0x9e37_79b9);
        let seed = if is_piece { shape.variant } else { (mixed >> 24) as u8 };
        let traits = [appearance.roughness, hull as u8, flags, seed];
        let instance =
            Instance::posed(drawn.unwrap_or(pose), rock.radius(), [red, green, blue, appearance.wetness], traits);
        self.send(gpu, Change { slot, instance })
    }

    #[inline]
    fn send(&mut self, gpu: &Gpu, change: Change) -> bool {
        self.changes.push(change);
        let is_full = size_of_val(&*self.changes) as u64 == self.changes_buffer.size();
        if is_full {
            self.submit(gpu);
        }
        is_full
    }

    fn submit(&mut self, gpu: &Gpu) {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.encode(gpu, &mut encoder.begin_compute_pass(&Default::default()));
        gpu.queue.submit([encoder.finish()]);
    }

    /// Writes the gathered changes in one go, and scatters them to their slots.
    pub fn encode(&mut self, gpu: &Gpu, pass: &mut wgpu::ComputePass) {
        let count = self.changes.len() as u32 - 1;
        if count == 0 {
            return;
        }
        self.changes[0].slot = count;
        gpu.write(&self.changes_buffer, &self.changes);
        self.changes.truncate(1);
        pass.set_pipeline(&self.scatter);
        for page in &self.pages {
            pass.set_bind_group(0, &page.bindings.group, &[]);
            pass.dispatch_workgroups(count.div_ceil(64), 1, 1);
        }
    }
}

/// Sums archetypes' lengths, and visits no rock.
fn count_rocks(world: &World) -> usize {
    world.query::<&Rock>().iter().len()
}
