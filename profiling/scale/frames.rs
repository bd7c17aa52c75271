//! The CPU's side of a frame. The GPU finishes each frame outside the timed part.

use std::time::Instant;

use anyhow::{Context, Result};
use rayon::prelude::*;
use rockfield::{
    Pose, Rock,
    app::{Camera, Input, STAGES, Samples, Scene, StageTimes},
    glam::{Mat4, UVec2, Vec2, Vec3, Vec3Swizzles},
    render::{Gpu, Picture, Renderer, View},
};

use crate::table::{against, note, result};

/// The CPU's work does not depend on pixels, and a software adapter's does.
const SIZE: UVec2 = UVec2::new(320, 180);
const FRAMES: usize = 150;
const VIEW_DISTANCE: f32 = 200.0;

struct Run {
    scene: Scene,
    camera: Camera,
    renderer: Renderer,
    frames: Samples,
    /// Keeping the grid, uploading and encoding the culling.
    delivery: Samples,
    tested: Samples,
}

impl Run {
    fn new(gpu: &Gpu, rocks: u32, size: u32) -> Result<Self> {
        let settings = [
            format!("rocks.count={rocks}"),
            format!("world.size={size}"),
            format!("graphics.view_distance={VIEW_DISTANCE}"),
        ];
        let scene = crate::build("flat", &settings.each_ref().map(String::as_str))?;
        let renderer = Renderer::new(gpu, scene.moment(1.0), scene.look(), Picture::FORMAT, &|_| ());
        let [frames, delivery, tested] = Default::default();
        Ok(Self { camera: Camera::new(&scene), scene, renderer, frames, delivery, tested })
    }

    fn frame(&mut self, gpu: &Gpu, picture: &Picture) -> Result<()> {
        let Self { scene, camera, renderer, .. } = self;
        let mut following = Samples::default();
        StageTimes::take();
        self.frames.time(|| {
            scene.tick(&Input::default())?;
            camera.follow(scene);
            following.time(|| renderer.follow(&scene.world, &scene.simulation));
            let encoder = renderer.draw(gpu, scene.moment(1.0), scene.look(), camera.view(scene, 1.0), &picture.view);
            renderer.submit(gpu, encoder);
            anyhow::Ok(())
        })?;
        let stages = STAGES.into_iter().zip(StageTimes::take().0);
        let delivering = stages.filter(|(name, _)| ["update_grid", "upload_instances", "cull"].contains(name));
        self.delivery.0.push(following.median() + delivering.map(|(_, ms)| f64::from(ms)).sum::<f64>());
        self.tested.0.push(renderer.collect(gpu, true).context("no counts")?.counts.rocks_tested.into());
        gpu.check()
    }
}

/// The usual way: sort all rocks into cells, cull cells and rocks, and send a matrix for each survivor.
#[derive(Default)]
struct CpuCulling {
    starts: Vec<u32>,
    sorted: Vec<u32>,
    matrices: Vec<Mat4>,
}

impl CpuCulling {
    fn frame(&mut self, scene: &Scene, view: View, gpu: &Gpu, buffer: &wgpu::Buffer, rocks: &[(Pose, f32)]) {
        const CELL: f32 = 8.0;
        let Self { starts, sorted, matrices } = self;
        let (half, side) = (scene.config.world.size / 2.0, (scene.config.world.size / CELL) as usize + 1);
        let cell = |pose: &Pose| {
            ((pose.position.z + half) / CELL) as usize * side + ((pose.position.x + half) / CELL) as usize
        };
        starts.clear();
        starts.resize(side * side + 1, 0);
        rocks.iter().for_each(|(pose, _)| starts[cell(pose)] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        sorted.resize(rocks.len(), 0);
        for ((pose, _), index) in rocks.iter().zip(0..) {
            starts[cell(pose)] -= 1;
            sorted[starts[cell(pose)] as usize] = index;
        }

        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| view.ray(corner * SIZE.as_vec2(), SIZE));
        let planes = [0, 1, 2, 3].map(|side| corners[side].cross(corners[(side + 1) % 4]).normalize());
        let is_seen = |centre: Vec3, radius: f32| {
            let offset = centre - view.eye;
            offset.xz().length() < VIEW_DISTANCE + radius && planes.iter().all(|plane| plane.dot(offset) > -radius)
        };
        let middle = |cell: usize| {
            Vec3::new((cell % side) as f32 + 0.5, 0.0, (cell / side) as f32 + 0.5) * CELL - Vec3::new(half, 0.0, half)
        };
        matrices.clear();
        matrices.par_extend(
            (0..side * side).into_par_iter().filter(|&cell| is_seen(middle(cell), CELL)).flat_map_iter(|cell| {
                let members =
                    sorted[starts[cell] as usize..starts[cell + 1] as usize].iter().map(|&index| rocks[index as usize]);
                let seen = members.filter(|&(pose, radius)| is_seen(pose.position, radius));
                seen.map(|(pose, radius)| {
                    Mat4::from_scale_rotation_translation(Vec3::splat(radius), pose.rotation, pose.position)
                })
            }),
        );
        gpu.queue.write_buffer(buffer, 0, bytemuck::cast_slice(matrices));
    }
}

/// Milliseconds that the spans of one frame take, with no viewer attached.
fn span_cost() -> f64 {
    const ROUNDS: u32 = 100_000;
    // Besides the stages there are `frame`, `tick` and `apply_forces`.
    let spans = STAGES.len() + 3;
    let start = Instant::now();
    (0..ROUNDS).for_each(|_| tracing::info_span!("water").in_scope(|| ()));
    start.elapsed().as_secs_f64() * 1e3 * spans as f64 / f64::from(ROUNDS)
}

pub fn across_sizes() -> Result<()> {
    crate::time_stages()?;
    let gpu = Gpu::headless("")?;
    let picture = Picture::new(&gpu, SIZE)?;
    let mut runs = [Run::new(&gpu, 100_000, 600)?, Run::new(&gpu, 1_000_000, 1897)?, Run::new(&gpu, 10_000_000, 6000)?];
    // Packed once and not timed, which flatters the baseline.
    let packed: Vec<_> =
        runs[1].scene.world.query::<(&Pose, &Rock)>().iter().map(|(&pose, rock)| (pose, rock.radius())).collect();
    let usage = wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST;
    let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 64 << 20,
        usage,
        mapped_at_creation: false,
    });
    let (mut baseline, mut times) = (CpuCulling::default(), Samples::default());
    for _ in 0..FRAMES {
        runs.iter_mut().try_for_each(|run| run.frame(&gpu, &picture))?;
        let Run { scene, camera, .. } = &runs[1];
        times.time(|| baseline.frame(scene, camera.view(scene, 1.0), &gpu, &buffer, &packed));
        gpu.queue.submit([]);
        gpu.finish();
    }

    let [small, million, large] = &runs;
    note("Adapter", gpu.name());
    let (few, many) = (small.frames.median(), large.frames.median());
    result("CPU time a frame: 10,000,000 rocks over 100,000", against(many, few), many / few);
    result(
        "Percent of that frame in spans, with no viewer",
        format!("{:.4} ms", span_cost()),
        span_cost() / few * 100.0,
    );
    let (few, many) = (small.tested.median(), large.tested.median());
    result("Rocks tested by culling: the same pair", format!("{many} against {few}"), many / few);
    let (ours, theirs) = (million.delivery.median(), times.median());
    let figures = format!("{}, for {} rocks in view", against(theirs, ours), baseline.matrices.len());
    result("Getting rocks to the GPU at 1,000,000: CPU culling over ours", figures, theirs / ours);
    let bytes = large.renderer.rock_bytes() as f64;
    result("GPU bytes a rock at 10,000,000", format!("{:.0} MB", bytes / 1e6), bytes / 1e7);
    Ok(())
}
