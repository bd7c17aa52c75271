//! What `bench` gathers, and its report as JSON and as a table.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use crate::{
    app::{
        STAGES, Samples, Scene, StageTimes,
        statistics::{Load, Percentiles},
        window::Spike,
    },
    render::{Gpu, Measured, Pass},
};

const WORST_FRAMES: usize = 10;

#[derive(Clone, Copy, Default, Serialize)]
struct Loads {
    rocks_drawn: Load,
    blades_drawn: Load,
    triangles: Load,
    draw_calls: Load,
    rocks_tested: Load,
    uploaded_bytes: Load,
    full: Load,
    awake: Load,
}

#[derive(Default)]
pub(super) struct Tally {
    loads: Loads,
    frames: Samples,
    cpu: Samples,
    /// In the order of [`STAGES`].
    stages: Vec<Samples>,
    passes: [Samples; Pass::NAMES.len()],
    shadow_redraws: u32,
    worst: Vec<Spike>,
}

#[derive(Serialize)]
struct Hardware {
    adapter: String,
    /// The adapter is a CPU, so its times say nothing about a GPU.
    software_adapter: bool,
    driver: String,
    cpu: String,
    threads: usize,
    os: &'static str,
}

#[derive(Serialize)]
struct Fps {
    mean: f64,
    /// Over the slowest 1% of frames.
    low_1_percent: f64,
}

#[derive(Serialize)]
pub(super) struct Report {
    hardware: Hardware,
    size: [u32; 2],
    rocks: usize,
    frames: usize,
    state_hash: String,
    #[serde(flatten)]
    loads: Loads,
    shadow_redraws: u32,
    rock_gpu_bytes: u64,
    cpu_ms: Percentiles,
    stage_ms: BTreeMap<&'static str, Percentiles>,
    gpu_ms: BTreeMap<&'static str, Percentiles>,
    fps: Fps,
    worst_frames: Vec<Spike>,
}

impl Tally {
    pub fn add_cpu(&mut self, scene: &Scene, frame_ms: f64, cpu_ms: f64, stages: StageTimes) {
        let counts = scene.simulation.report().counts;
        self.loads.full.add(counts.full as u64);
        self.loads.awake.add(counts.awake() as u64);
        self.frames.0.push(frame_ms);
        self.cpu.0.push(cpu_ms);
        self.stages.resize_with(STAGES.len(), Samples::default);
        self.stages.iter_mut().zip(stages.0).for_each(|(samples, ms)| samples.0.push(ms.into()));
        Spike::new(scene, cpu_ms as f32, &stages).enter(&mut self.worst, WORST_FRAMES);
    }

    pub fn add_gpu(&mut self, measured: &Measured) {
        let (loads, counts) = (&mut self.loads, measured.counts);
        loads.rocks_drawn.add(counts.rocks_drawn.into());
        loads.blades_drawn.add(counts.blades_drawn.into());
        loads.triangles.add(counts.triangles);
        loads.draw_calls.add(counts.draw_calls.into());
        loads.rocks_tested.add(counts.rocks_tested.into());
        loads.uploaded_bytes.add(counts.uploaded_bytes as u64);
        self.shadow_redraws += u32::from(counts.shadows_redrawn);
        self.passes.iter_mut().enumerate().for_each(|(pass, samples)| samples.0.extend(measured.pass_ms(pass)));
    }

    pub fn report(&self, scene: &Scene, gpu: &Gpu, size: wgpu::Extent3d, rock_gpu_bytes: u64) -> Report {
        let by_name = |names: &[&'static str], series: &[Samples]| {
            names
                .iter()
                .zip(series)
                .filter(|(_, samples)| samples.quantile(1.0) > 0.0)
                .map(|(&name, samples)| (name, samples.percentiles()))
                .collect()
        };
        let info = gpu.adapter.get_info();
        Report {
            hardware: Hardware {
                adapter: gpu.name(),
                software_adapter: gpu.is_software(),
                driver: format!("{} {}", info.driver, info.driver_info),
                cpu: cpu_name(),
                threads: rayon::current_num_threads(),
                os: std::env::consts::OS,
            },
            size: [size.width, size.height],
            rocks: scene.simulation.report().counts.total(),
            frames: self.frames.0.len(),
            state_hash: format!("{:016x}", scene.simulation.state_hash(&scene.world)),
            loads: self.loads,
            shadow_redraws: self.shadow_redraws,
            rock_gpu_bytes,
            cpu_ms: self.cpu.percentiles(),
            stage_ms: by_name(&STAGES, &self.stages),
            gpu_ms: by_name(&Pass::NAMES, &self.passes),
            fps: Fps {
                mean: 1e3 / self.frames.mean_of_largest(1.0),
                low_1_percent: 1e3 / self.frames.mean_of_largest(0.01),
            },
            worst_frames: self.worst.clone(),
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn cpu_name() -> String {
    let brand = raw_cpuid::CpuId::new().get_processor_brand_string();
    brand.map_or("x86_64".into(), |brand| brand.as_str().trim().to_owned())
}

/// Other processors tell their name only to the operating system.
#[cfg(not(target_arch = "x86_64"))]
fn cpu_name() -> String {
    std::env::consts::ARCH.into()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut row = |name: &str, value: &dyn fmt::Display| writeln!(out, "{name:<22}{value}");
        let Self { hardware, loads, size: [width, height], .. } = self;
        let software = if hardware.software_adapter { ": software, so its times say nothing about a GPU" } else { "" };
        row("adapter", &format_args!("{}{software}", hardware.adapter))?;
        row("cpu", &format_args!("{}, {} threads, {}", hardware.cpu, hardware.threads, hardware.os))?;
        row("frames", &format_args!("{} at {width} x {height}", self.frames))?;
        row("rocks", &self.rocks)?;
        row("rocks drawn", &loads.rocks_drawn)?;
        row("blades drawn", &loads.blades_drawn)?;
        row("triangles", &loads.triangles)?;
        row("draw calls", &loads.draw_calls)?;
        row("full rocks", &loads.full)?;
        row("awake rocks", &loads.awake)?;
        row("cpu ms a frame", &self.cpu_ms)?;
        for (names, times, kind) in [(&STAGES[..], &self.stage_ms, ""), (&Pass::NAMES, &self.gpu_ms, "gpu ")] {
            names
                .iter()
                .filter_map(|name| times.get_key_value(name))
                .try_for_each(|(name, times)| row(&format!("  {kind}{name}"), times))?;
        }
        row("fps", &format_args!("mean {:<10.1} 1% low {:.1}", self.fps.mean, self.fps.low_1_percent))?;
        write!(out, "{:<22}{}", "state hash", self.state_hash)
    }
}
