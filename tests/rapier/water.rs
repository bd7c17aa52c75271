//! Buoyancy follows the hull, and water adds no energy.

use rockfield::{
    RockState, Settings, Shape,
    glam::{Quat, Vec3},
};

use crate::{
    Field,
    contacts::{flat, piece, tiers},
    field::with_pool,
};

const LEVEL: f32 = 10.0;

fn lake(density: f32) -> impl Fn(&mut Settings) {
    move |settings| (settings.water_level, settings.material.density) = (Some(LEVEL), density)
}

#[test]
fn a_plank_and_a_log_float_flat() {
    let kinds = [(Shape::cuboid(Vec3::new(0.3, 3.0, 0.08)).unwrap(), 1.51), (Shape::cylinder(0.2, 3.0).unwrap(), 1.51)];
    for (shape, radius) in kinds {
        for (pool, mut field) in tiers(shape, flat(), lake(600.0)) {
            let mut wood = piece(Vec3::Y * (LEVEL + 1.5), radius);
            wood.pose.rotation = Quat::from_rotation_z(30f32.to_radians()) * Quat::from_rotation_y(0.4);
            let wood = field.spawn(wood);
            field.run_to_rest();
            let length = field.state(wood).pose.rotation * Vec3::Y;
            assert!(length.y.abs() < 0.02, "it lies along {length} with a pool of {pool}");
        }
    }
}

#[test]
fn a_raft_draws_its_true_depth() {
    const RAFT: Vec3 = Vec3::new(3.0, 0.2, 3.0);
    for (pool, mut field) in tiers(Shape::cuboid(RAFT).unwrap(), flat(), lake(200.0)) {
        let raft = field.spawn(piece(Vec3::Y * (LEVEL + 0.5), RAFT.length() / 2.0));
        field.run_to_rest();
        let draught = LEVEL - (field.position(raft).y - RAFT.y / 2.0);
        assert!((draught - 0.04).abs() < 0.003, "{draught} m with a pool of {pool}");
    }
}

#[test]
fn a_floater_never_regains_its_drop_and_settles_at_any_density_and_tick_rate() {
    for (tick_rate, density, radius) in [(10.0, 100.0, 0.3), (60.0, 20.0, 0.05), (10.0, 1.0, 0.05), (10.0, 900.0, 2.0)]
    {
        for pool in [512, 0] {
            let mut settings = with_pool(pool);
            settings.tick_rate = tick_rate;
            lake(density)(&mut settings);
            let mut field = Field::flat(settings);
            field.observe(Vec3::Y * LEVEL);
            let top = LEVEL + radius + 0.5;
            let rock = field.spawn(RockState::new(Vec3::Y * top, radius));
            while field.tick().moving > 0 {
                assert!(field.position(rock).y < top, "it leaps to {} at {density} kg/m³", field.position(rock).y);
                assert!(
                    field.simulation.ticks() < 60 * tick_rate as u64,
                    "it never rests at {density} kg/m³ and {tick_rate} Hz"
                );
            }
            assert!((field.position(rock).y - LEVEL).abs() < radius);
        }
    }
}
