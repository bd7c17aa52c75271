//! The plugin in a real, headless `App`.

#[cfg(feature = "draw")]
mod drawing;
mod mapping;
mod physics;
#[cfg(feature = "sqlite")]
mod saves;
mod setup;
mod streaming;

use bevy::{ecs::system::RunSystemOnce, prelude::*, time::TimeUpdateStrategy};
use bevy_rapier3d::prelude::*;
use bevy_rockfield::{prelude::*, rockfield};

/// An app that ticks once in each frame.
struct Game(App);

/// All messages of a kind so far.
#[derive(Resource)]
struct Heard<M>(Vec<M>);

fn flat() -> RockField {
    RockField::new(Ground::flat(200.0).unwrap())
}

/// Hills that are 200 km a side.
fn streamed() -> RockField {
    let mut field = RockField::new(Ground::streamed_hills(200_000.0, 20.0, 1).unwrap());
    field.settings.streaming.radius = 48.0;
    field
}

fn app_with(rapier: impl Plugin, field: RockField) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, rapier, RockfieldPlugin::default()))
        .insert_resource(TimestepMode::Fixed { dt: 1.0 / 60.0, substeps: 1 })
        .insert_resource(Time::<Fixed>::from_hz(60.0))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .insert_resource(field);
    app
}

fn app(field: RockField) -> App {
    app_with(RapierPhysicsPlugin::<()>::default().in_fixed_schedule(), field)
}

impl Game {
    fn new(field: RockField) -> Self {
        Self::of(app(field))
    }

    fn of(mut app: App) -> Self {
        app.finish();
        app.update();
        Self(app)
    }

    fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.0.update());
    }

    fn run_to_rest(&mut self) {
        for _ in 0..1500 {
            self.run(1);
            if self.rocks(|rocks| rocks.counts().moving) == 0 {
                return;
            }
        }
        panic!("rocks are still moving");
    }

    fn rocks<T: 'static>(&mut self, ask: impl Fn(&mut Rocks) -> T + Send + Sync + 'static) -> T {
        self.0.world_mut().run_system_once(move |mut rocks: Rocks| ask(&mut rocks)).unwrap()
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.0.world_mut().spawn(bundle).id()
    }

    fn seat(&mut self, x: f32, z: f32, radius: f32) -> RockId {
        self.rocks(move |rocks| rocks.spawn(rocks.seated(x, z, radius).unwrap()).unwrap())
    }

    fn drop_rock(&mut self, position: Vec3) -> RockId {
        self.rocks(move |rocks| rocks.spawn(RockState::new(position, 0.3)).unwrap())
    }

    fn position(&mut self, rock: RockId) -> Vec3 {
        self.rocks(move |rocks| rocks.state(rock).unwrap().pose.position)
    }

    fn place(&mut self, entity: Entity) -> Mut<'_, Transform> {
        self.0.world_mut().get_mut(entity).unwrap()
    }

    fn count<F: bevy::ecs::query::QueryFilter>(&mut self) -> usize {
        self.0.world_mut().query_filtered::<(), F>().iter(self.0.world()).count()
    }

    /// How many bodies and colliders rapier has.
    fn in_rapier(&mut self) -> (usize, usize) {
        let mut sets = self.0.world_mut().query::<(&RapierRigidBodySet, &RapierContextColliders)>();
        let (bodies, colliders) = sets.single(self.0.world()).unwrap();
        (bodies.bodies.len(), colliders.colliders.len())
    }

    fn listen<M: Message + Clone>(&mut self) {
        let hear =
            |mut heard: ResMut<Heard<M>>, mut messages: MessageReader<M>| heard.0.extend(messages.read().cloned());
        self.0.insert_resource(Heard::<M>(Vec::new())).add_systems(Last, hear);
    }

    fn heard<M: Message + Clone>(&self) -> Vec<M> {
        self.0.world().resource::<Heard<M>>().0.clone()
    }
}
