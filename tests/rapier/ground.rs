//! Our contacts with the ground, beside parry's own.

use rockfield::{Ground, RockState, Settings, Shape, Shapes, glam::Vec3, rapier3d::parry::shape::HeightFieldFlags};

use crate::{Field, field::with_pool};

#[test]
fn a_blast_carries_rocks_as_far_with_our_dispatcher_as_with_parrys() {
    let [ours, parrys] = [true, false].map(|ours| {
        let mut field = Field::new(with_pool(2000), Ground::hills(80.0, 4.0, 2).ok()).scattered(1800);
        field.retune(|tiers| (tiers.full_radius, tiers.simplified_radius, tiers.promotions_per_tick) = (99.0, 99.0, 0));
        if !ours {
            // The dispatcher knows our heightfield by a flag of ours.
            let ground = &mut field.engine.physics.colliders[field.engine.bodies.ground().unwrap()];
            ground.shape_mut().as_heightfield_mut().unwrap().set_flags(HeightFieldFlags::FIX_INTERNAL_EDGES);
        }
        let before = field.poses();
        field.stand(0.0, 0.0);
        let thrown = field.blast(0.0, 0.0, 20.0, 9.0);
        field.run_to_rest();
        assert!(field.rocks().into_iter().all(|rock| field.clearance(rock) > -0.02));
        before.iter().zip(field.poses()).map(|(was, is)| was.position.distance(is.position)).sum::<f32>()
            / thrown as f32
    });
    assert!(ours != parrys && ours > 1.0 && (ours / parrys - 1.0).abs() < 0.05, "{ours} m against {parrys} m");
}

#[test]
fn a_slab_that_lands_across_a_ridge_is_stopped_by_its_face() {
    let corner = |bits: u8| Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }));
    let slab: Vec<_> = (0..8).map(|bits| corner(bits) * Vec3::new(1.0, 0.2, 1.0)).collect();
    let shapes = Shapes::new(vec![Shape::convex(&slab).unwrap()]).unwrap();
    let ridge = Ground::from_fn(40.0, |x, _| -0.15 * x.abs());
    let mut field = Field::with_shapes(Settings::default(), ridge.ok(), shapes);
    let rock = field.spawn(RockState::new(Vec3::Y * 0.5, 1.5).thrown(Vec3::ZERO));
    let thickness = field.corners(rock).into_iter().map(|corner| corner.y - 0.5).fold(0.0, f32::max);
    field.stand(0.0, 0.0);
    field.run(120);
    assert!((field.position(rock).y - thickness).abs() < 0.02, "{} for {thickness}", field.position(rock));
}

/// Alone, so that no other pair makes rapier rebuild its solver's graph and hide a stale entry.
#[test]
fn a_lone_rock_tumbles_between_bent_and_smooth_ground() {
    for seed in 10..22 {
        let mut field = Field::new(Settings::default(), Ground::hills(200.0, 24.0, seed).ok());
        field.retune(|tiers| (tiers.full_radius, tiers.simplified_radius) = (200.0, 300.0));
        field.stand(0.0, 0.0);
        let rock = field.spawn(RockState::new(Vec3::new(21.3, 42.0, 34.2), 0.77).thrown(Vec3::new(0.2, 0.0, -1.9)));
        assert_eq!(field.run(900).full, 1);
        assert!(field.clearance(rock).abs() < 1.0);
    }
}
