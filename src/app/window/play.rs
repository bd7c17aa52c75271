//! One world as it is played: its camera, its ticks, and their recording or replay.

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};

use super::{clock::Clock, controls::Command, step_cost::StepCost};
use crate::{
    Blast, Crater, Pour, Tier,
    app::{
        Action, Camera, Input, Scene,
        output::note,
        recording::{Recorder, Replay},
    },
    config::Config,
    render::{Renderer, View},
};

/// Metres, and metres a second.
const THROWN_RADIUS: f32 = 0.45;
const THROW_SPEED: f32 = 32.0;
/// The share of a blast's radius that its crater has.
const CRATER_WIDTH: f32 = 0.4;
/// Metres of radius and of depth that the keys dig and fill.
const SCOOP: [f32; 2] = [5.0, 1.0];

/// What the key pours, and from how far above the place that the mouse points at.
const POUR: Pour = Pour {
    position: Vec3::new(0.0, 7.0, 0.0),
    radius: 1.8,
    rate: 100.0,
    count: 500,
    time: 0.0,
    radius_range: Some([0.2, 0.4]),
};

pub(super) struct Play {
    pub scene: Scene,
    pub recorder: Option<Recorder>,
    pub replay: Option<Replay>,
    pub paused: bool,
    pub shows_tiers: bool,
    pub by_hand: bool,
    /// Promotions, demotions, wakes and sleeps in the last tick.
    pub tier_changes: [usize; 4],
    pub step_cost: StepCost,
    camera: Camera,
    clock: Clock,
    steps: u32,
    /// For the next tick.
    actions: Vec<Action>,
}

impl Play {
    pub fn new(scene: Scene, recorder: Option<Recorder>, replay: Option<Replay>) -> Self {
        let (camera, clock) = (Camera::new(&scene), Clock::default());
        Self {
            scene,
            recorder,
            replay,
            paused: false,
            shows_tiers: false,
            by_hand: false,
            tier_changes: [0; 4],
            step_cost: StepCost::default(),
            camera,
            clock,
            steps: 0,
            actions: Vec::new(),
        }
    }

    pub fn blend(&self) -> f32 {
        if self.paused { 1.0 } else { self.clock.blend }
    }

    pub fn view(&self) -> View {
        self.camera.view(&self.scene, self.blend())
    }

    /// Takes on settings that need no new world. Physics changes through the input, to be recorded.
    pub fn retune(&mut self, config: Config) {
        let old = std::mem::replace(&mut self.scene.config, config);
        let new = &self.scene.config;
        if new.tiers != old.tiers {
            self.actions.push(Action::SetTiers(new.tiers));
        }
        if new.rocks != old.rocks {
            self.actions.push(Action::SetSurface { friction: new.rocks.friction, restitution: new.rocks.restitution });
        }
        if (new.camera.eye, new.camera.look_at) != (old.camera.eye, old.camera.look_at) {
            self.camera = Camera::new(&self.scene);
        }
    }

    /// `size` is the window's.
    pub fn obey(&mut self, command: Command, size: UVec2) {
        let view = self.view();
        let pointed_at = |pixel| {
            let hit = self.scene.simulation.cast_ray(&self.scene.world, view.eye, view.ray(pixel, size), 2000.0);
            Some(hit.ok()??.point)
        };
        // High on a heap, the ground is out of reach.
        let dig = |point: Vec3, [radius, depth]: [f32; 2]| {
            let ground = self.scene.simulation.environment().ground.as_ref()?;
            let is_near = point.y - ground.height(point.x, point.z) < radius;
            is_near.then_some(Action::Dig(Crater::new(point.xz(), radius, depth)))
        };
        match command {
            Command::Blast(pixel) => {
                if let Some(point) = pointed_at(pixel) {
                    let click = self.scene.config.click;
                    self.actions.extend(dig(point, [click.radius * CRATER_WIDTH, click.crater_depth]));
                    self.actions.push(Action::Blast(Blast::new(point, click.radius, click.speed)));
                }
            }
            Command::Dig(pixel) => self.actions.extend(pointed_at(pixel).and_then(|point| dig(point, SCOOP))),
            Command::Fill(pixel) => {
                self.actions.extend(pointed_at(pixel).and_then(|point| dig(point, [SCOOP[0], -SCOOP[1]])));
            }
            Command::Pour(pixel) => {
                let pour = pointed_at(pixel).map(|point| Pour { position: point + POUR.position, ..POUR });
                self.actions.extend(pour.filter(|pour| pour.validate().is_ok()).map(Action::Pour));
            }
            Command::Throw(pixel) => {
                let ray = view.ray(pixel, size);
                self.actions.extend(ray.is_finite().then_some(Action::Throw {
                    position: view.eye + ray * 2.0,
                    velocity: ray * THROW_SPEED,
                    radius: THROWN_RADIUS,
                }));
            }
            Command::Turn(by) => self.camera.turn(by),
            Command::Zoom(notches) => self.camera.zoom(notches),
            Command::Autopilot => self.by_hand = false,
            Command::FreeCamera => self.camera.toggle_free(&self.scene),
            Command::Pause => self.paused ^= true,
            Command::Step => (self.paused, self.steps) = (true, self.steps + 1),
            Command::Tiers => self.shows_tiers ^= true,
            Command::Panel | Command::Overlay | Command::LoseDevice | Command::Quit => {}
        }
    }

    /// Runs the ticks that `seconds` make due. `direction` is the held keys.
    pub fn advance(&mut self, seconds: f32, direction: Vec3, renderer: &mut Renderer) -> anyhow::Result<()> {
        self.camera.fly(direction, seconds.min(0.25));
        let heading = if self.camera.is_free() { Vec2::ZERO } else { self.camera.over_ground(direction) };
        self.by_hand |= heading != Vec2::ZERO;
        let due = if self.paused {
            std::mem::take(&mut self.steps)
        } else {
            self.clock.advance(seconds, self.scene.config.time.tick_rate)
        };
        for _ in 0..due {
            let input = match self.replay.as_mut().map(Replay::next_input) {
                Some(Some(recorded)) => recorded,
                Some(None) => {
                    note(format_args!("The replay has ended at tick {}.", self.scene.simulation.ticks()));
                    // What was clicked meanwhile is dropped; what was tuned takes effect.
                    self.actions.retain(|action| matches!(action, Action::SetTiers(_) | Action::SetSurface { .. }));
                    (self.replay, self.paused) = (None, true);
                    break;
                }
                None => Input {
                    steer: self.by_hand.then_some(heading),
                    eye: (self.scene.config.camera.observes || self.scene.config.world.streamed)
                        .then(|| self.view().eye),
                    actions: std::mem::take(&mut self.actions),
                },
            };
            let start = std::time::Instant::now();
            self.scene.tick(&input)?;
            self.step_cost.add(start.elapsed(), self.scene.simulation.report().steps);
            self.camera.follow(&self.scene);
            renderer.follow(&self.scene.world, &self.scene.simulation);
            self.replay.iter_mut().for_each(|replay| replay.check(&self.scene));
            self.recorder.as_mut().map(|recorder| recorder.record(input, &self.scene)).transpose()?;
            self.recorder.take_if(|recorder| !recorder.is_open());
        }
        self.tier_changes = [0; 4];
        for change in &self.scene.simulation.report().tier_changes {
            self.tier_changes[match (change.from, change.to) {
                (_, Tier::Full) => 0,
                (Tier::Full, _) => 1,
                (Tier::Dormant, _) => 2,
                _ => 3,
            }] += 1;
        }
        Ok(())
    }
}
