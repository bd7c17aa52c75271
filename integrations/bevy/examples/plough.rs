//! A heavy ball among a million rocks. The arrow keys steer, and Space digs and blasts ahead of it.

use bevy::{light::CascadeShadowConfigBuilder, prelude::*};
use bevy_rapier3d::prelude::*;
use bevy_rockfield::prelude::*;

const SKY: Color = Color::srgb(0.66, 0.76, 0.88);
/// Metres a second.
const SPEED: f32 = 6.0;

#[derive(Component)]
struct Ball {
    /// Radians about y.
    heading: f32,
}

impl Ball {
    fn forward(&self) -> Vec3 {
        Quat::from_rotation_y(self.heading) * Vec3::NEG_Z
    }
}

fn main() -> Result {
    let mut scatter = Scatter::new(1_000_000);
    scatter.clustering = 0.6;
    App::new()
        .add_plugins((DefaultPlugins, RapierPhysicsPlugin::<()>::default().in_fixed_schedule()))
        .add_plugins(RockfieldPlugin::default())
        .insert_resource(TimestepMode::Fixed { dt: 1.0 / 60.0, substeps: 1 })
        .insert_resource(Time::<Fixed>::from_hz(60.0))
        .insert_resource(RockField::new(Ground::hills(2000.0, 24.0, 1)?).with(scatter))
        .insert_resource(ClearColor(SKY))
        .insert_resource(GlobalAmbientLight { color: SKY, brightness: 900.0, ..default() })
        .add_systems(Startup, set_the_scene)
        .add_systems(FixedUpdate, steer.before(PhysicsSet::SyncBackend))
        .add_systems(Update, (follow, blast))
        .run();
    Ok(())
}

fn set_the_scene(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    rocks: Rocks,
) {
    commands.spawn((
        Ball { heading: 0.0 },
        RockObserver::default(),
        Transform::from_translation(rocks.ground_point(0.0, 0.0) + Vec3::Y * 1.2),
        (RigidBody::Dynamic, Velocity::default(), LockedAxes::ROTATION_LOCKED),
        (Collider::ball(1.2), ColliderMassProperties::Mass(50_000.0), Friction::coefficient(0.0)),
        Mesh3d(meshes.add(Sphere::new(1.2))),
        MeshMaterial3d(materials.add(Color::srgb(0.85, 0.3, 0.1))),
    ));
    let fog = DistanceFog { color: SKY, falloff: FogFalloff::from_visibility(900.0), ..default() };
    commands.spawn((Camera3d::default(), fog));
    commands.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 2, maximum_distance: 80.0, ..default() }.build(),
        Transform::default().looking_to(Vec3::new(-1.0, -0.7, -0.3), Vec3::Y),
    ));
}

fn steer(ball: Single<(&mut Ball, &mut Velocity)>, keys: Res<ButtonInput<KeyCode>>, time: Res<Time>) {
    let (mut ball, mut velocity) = ball.into_inner();
    let axis = |more, less| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    ball.heading += axis(KeyCode::ArrowLeft, KeyCode::ArrowRight) * time.delta_secs() * 1.5;
    let along = ball.forward() * SPEED * axis(KeyCode::ArrowUp, KeyCode::ArrowDown);
    velocity.linear = along.with_y(velocity.linear.y);
}

fn follow(ball: Single<(&Ball, &Transform)>, mut camera: Single<&mut Transform, (With<Camera>, Without<Ball>)>) {
    let (ball, Transform { translation, .. }) = *ball;
    let eye = translation - ball.forward() * 10.0 + Vec3::Y * 4.5;
    **camera = Transform::from_translation(eye).looking_at(translation + ball.forward() * 8.0, Vec3::Y);
}

fn blast(ball: Single<(&Ball, &Transform)>, keys: Res<ButtonInput<KeyCode>>, mut rocks: Rocks) -> Result {
    if keys.just_pressed(KeyCode::Space) {
        let (ball, transform) = *ball;
        let ahead = transform.translation + ball.forward() * 14.0;
        rocks.blast(Blast::new(rocks.ground_point(ahead.x, ahead.z), 10.0, 12.0))?;
        rocks.dig(Crater::new(ahead.xz(), 6.0, 2.0))?;
    }
    Ok(())
}
