//! Heaps, made from the same rocks by rockfield and by plain rapier, and how to measure one. Tests,
//! the fidelity report and the peers' benchmark share it.

#![allow(dead_code, reason = "each user takes a part")]

mod measure;
mod runs;

#[allow(unused_imports, reason = "as above")]
pub use measure::{Heap, gap, overlaps};
use rockfield::{
    Ground, Pose, Pour, Pouring, RockState, Scatter, Settings, Shape, ShapeId, Shapes, Simulation, Stack, glam::Vec3,
};
#[allow(unused_imports, reason = "as above")]
pub use runs::{PlainRapier, Run, Tiered};

/// Rocks, and the ticks before which they appear.
pub struct Workload {
    pub name: &'static str,
    /// With no rocks. It has the settings, the ground and the shapes.
    pub empty: Simulation,
    pub spawns: Vec<Vec<RockState>>,
}

#[derive(serde::Deserialize)]
struct Scene {
    #[serde(default)]
    stacks: Vec<Stack>,
    #[serde(default)]
    pours: Vec<Pour>,
}

fn scene(text: &str) -> Scene {
    toml::from_str(text).unwrap()
}

fn pour_of(count: usize) -> Pour {
    Pour { count, ..scene(include_str!("../../config/pour.toml")).pours[0] }
}

fn flat() -> Ground {
    Ground::flat(200.0).unwrap()
}

fn cuboid(size: Vec3) -> Shape {
    Shape::cuboid(size).unwrap()
}

impl Workload {
    /// The scene of that name.
    pub fn column() -> Self {
        Self::stacked("Column", scene(include_str!("../../config/column.toml")).stacks[0], 600)
    }

    /// The scene of that name.
    pub fn pour() -> Self {
        Self::poured("Pour", pour_of(10_000), flat(), Shapes::generate(1), 2800)
    }

    pub fn mixed_sizes() -> Self {
        Self::poured("Mixed sizes", Pour { radius_range: None, ..pour_of(4000) }, flat(), Shapes::generate(1), 2000)
    }

    pub fn boxes_and_planks() -> Self {
        let shapes = Shapes::new(vec![cuboid(Vec3::ONE), cuboid(Vec3::new(8.0, 0.7, 2.0))]).unwrap();
        Self::poured("Boxes and planks", Pour { radius_range: Some([0.3, 0.6]), ..pour_of(3000) }, flat(), shapes, 2000)
    }

    pub fn funnel() -> Self {
        let funnel = Ground::from_fn(200.0, |x, z| x.hypot(z).min(12.0) * 0.8).unwrap();
        Self::poured("Funnel", pour_of(3000), funnel, Shapes::generate(1), 1200)
    }

    /// A tenth of the scene `landslide`, for as long as all its rocks move.
    pub fn slide() -> Self {
        let stack = Stack { radius: 9.0, count: 5600, ..scene(include_str!("../../config/landslide.toml")).stacks[0] };
        let mut settings = Settings::default();
        settings.material.friction = 0.55;
        let mountain = Ground::mountain(300.0, 2.0, 170.0, 1).unwrap();
        Self::stacked_in("Slide", Simulation::new(settings, Some(mountain), Shapes::generate(1)).unwrap(), stack, 420)
    }

    /// On level ground.
    pub fn stacked(name: &'static str, stack: Stack, ticks: usize) -> Self {
        let empty = Simulation::new(Settings::default(), Some(flat()), Shapes::generate(1)).unwrap();
        Self::stacked_in(name, empty, stack, ticks)
    }

    fn stacked_in(name: &'static str, empty: Simulation, stack: Stack, ticks: usize) -> Self {
        let mut workload = Self { name, spawns: vec![Vec::new(); ticks], empty };
        let rocks = stack.rocks(&workload.empty, 0).unwrap();
        workload.spawns[0] = Tiered::new(&workload.empty, 0, None).spawn_and_read(&rocks);
        workload
    }

    /// The pour is run once, so that every engine can get just the same rocks.
    pub fn poured(name: &'static str, pour: Pour, ground: Ground, shapes: Shapes, ticks: usize) -> Self {
        let empty = Simulation::new(Settings::default(), Some(ground), shapes).unwrap();
        let mut workload = Self { name, spawns: vec![Vec::new(); ticks], empty };
        let (mut run, mut pouring) =
            (Tiered::new(&workload.empty, 0, None), Pouring::new(pour, Scatter::new(0), 1, 0).unwrap());
        for spawns in &mut workload.spawns {
            let rocks = pouring.next_rocks(&run.simulation, &mut run.world, |_, _| false);
            *spawns = run.spawn_and_read(&rocks);
            if pouring.is_done() {
                return workload;
            }
            run.step();
        }
        panic!("the pour is blocked");
    }

    pub fn rocks(&self) -> impl Iterator<Item = &RockState> {
        self.spawns.iter().flatten()
    }

    /// A hull's corners, in metres.
    pub fn corners(&self, shape: ShapeId, radius: f32) -> Vec<Vec3> {
        self.empty.environment().shapes.hull(shape).mesh().positions.iter().map(|&corner| corner * radius).collect()
    }

    /// Metres: the rocks' median travel over the ground.
    pub fn run_out(&self, poses: &[Pose]) -> f32 {
        let travel = |(rock, pose): (&RockState, &Pose)| (pose.position - rock.pose.position).with_y(0.0).length();
        let mut travels: Vec<f32> = self.rocks().zip(poses).map(travel).collect();
        travels.sort_by(f32::total_cmp);
        travels[travels.len() / 2]
    }

    /// Runs all its ticks, and measures the heap.
    pub fn play(&self, run: &mut impl Run) -> Heap {
        for rocks in &self.spawns {
            run.spawn(rocks);
            run.step();
        }
        Heap::measure(self, &run.poses())
    }
}
