//! What rests stays put, and what settles without a body lies as a body would.

use std::collections::HashSet;

use rockfield::{
    Ground, Settings, Tier,
    glam::{Quat, Vec3},
    rapier3d::{
        parry::{query, shape::ConvexPolyhedron},
        prelude::{ColliderBuilder, Pose as Isometry},
    },
};

use crate::{
    Field,
    field::{
        AWAY,
        heaps::{PlainRapier, Run, Tiered},
        with_pool,
    },
    largest_move,
};

#[test]
fn an_observer_takes_rocks_through_all_three_tiers_and_moves_none() {
    for height in [0.0, 14.0] {
        let mut field = Field::new(Settings::default(), Ground::hills(120.0, height, 2).ok()).scattered(4000);
        let (before, mut seen) = (field.poses(), HashSet::new());
        for step in 0..240 {
            field.stand(step as f32 * 0.5 - 60.0, 0.0);
            field.tick();
            seen.extend(field.simulation.report().tier_changes.iter().map(|change| (change.from, change.to)));
        }
        let round_trip = [Tier::Dormant, Tier::Simplified, Tier::Full, Tier::Simplified, Tier::Dormant];
        assert!(round_trip.windows(2).all(|step| seen.contains(&(step[0], step[1]))));
        assert_eq!(field.poses(), before);
    }
}

/// A hillside after a blast that no body took part in.
fn blasted() -> Field {
    let mut field = Field::new(with_pool(0), Ground::hills(80.0, 8.0, 2).ok()).scattered(1800);
    assert!(field.blast(0.0, 0.0, 20.0, 9.0) > 300);
    field.run_to_rest();
    field.retune(|tiers| tiers.pool_size = 2000);
    field
}

#[test]
fn rocks_that_settle_without_a_body_lie_on_their_hulls_and_outside_each_other() {
    let field = blasted();
    let solid = |rock| ConvexPolyhedron::from_convex_hull(&field.corners(rock)).unwrap();
    for rock in field.rocks() {
        assert!(field.clearance(rock) > -0.01, "{} m off the ground", field.clearance(rock));
        let neighbours = field.simulation.rocks_within(&field.world, field.position(rock), 2.2);
        for other in neighbours.into_iter().filter(|&other| other < rock) {
            let contact = query::contact(&Isometry::IDENTITY, &solid(rock), &Isometry::IDENTITY, &solid(other), 0.0);
            let depth = -contact.unwrap().map_or(0.0, |contact| contact.dist);
            assert!(depth < 0.02, "{depth} m inside another");
        }
    }
}

#[test]
fn walking_back_through_a_blasted_area_launches_nothing() {
    let mut field = blasted();
    let before = field.poses();
    field.walk(-39.0, 39.0);
    assert_eq!(field.poses(), before);
}

#[test]
fn rapier_keeps_the_poses_in_which_rocks_settled_without_it() {
    let mut field = blasted();
    let before = field.poses();
    field.retune(|tiers| (tiers.full_radius, tiers.simplified_radius, tiers.promotions_per_tick) = (99.0, 99.0, 0));
    field.stand(0.0, 0.0);
    field.simulation.wake_in_box(&mut field.world, Vec3::splat(-40.0), Vec3::splat(40.0)).unwrap();
    assert_eq!(field.tick().full, 1800);
    field.run(90);
    let shifted = before.iter().zip(field.poses()).filter(|(was, is)| was.position.distance(is.position) > 0.02);
    let shifted = shifted.count();
    assert!(shifted <= 9, "{shifted} have shifted, by up to {} m", largest_move(&before, &field.poses()));
}

#[test]
fn water_slows_and_buoys_a_rock_alike_in_both_tiers() {
    for density in [2600.0, 500.0] {
        let [full, simplified] = [512, 0].map(|pool| {
            let mut settings = with_pool(pool);
            (settings.water_level, settings.material.density) = (Some(10.0), density);
            let mut field = Field::flat(settings);
            let rock = field.throw(Vec3::Y * 12.0, Vec3::X * 5.0);
            field.observe(Vec3::Y * 10.0);
            field.run(150);
            assert_eq!(field.counts().full, usize::from(pool > 0));
            field.position(rock)
        });
        assert!(full.distance(simplified) < 0.02, "{full} and {simplified}");
        assert!(full.x < 8.0 && if density < 1000.0 { full.y > 9.5 } else { (1.0..8.0).contains(&full.y) }, "{full}");
    }
}

#[test]
fn rocks_without_a_body_roll_as_far_as_in_plain_rapier_down_the_ground_or_a_level() {
    const SLOPE: f32 = 0.5;
    let hill = Field::new(Settings::default(), Ground::from_fn(300.0, |x, _| -x * SLOPE).ok()).simulation;
    let throw = |index: u32| {
        let (x, z) = ((index / 20) as f32 * 15.0 - 120.0, (index % 20) as f32 * 10.0 - 100.0);
        let rock = hill.seated(x, z, 0.15 + (index % 13) as f32 * 0.03).unwrap();
        rock.thrown(Vec3::new(1.0, 1.0, 0.0) * (3.0 + (index % 17) as f32 * 0.3))
    };
    let mut on_ground = Tiered::new(&hill, 0, None);
    let rocks = on_ground.spawn_and_read(&(0..120).map(throw).collect::<Vec<_>>());
    let mut on_level = Tiered::new(&Field::new(Settings::default(), None).simulation, 0, None);
    let (tilt, material) = (Quat::from_rotation_z(-SLOPE.atan()), hill.environment().ground_material);
    let slab = ColliderBuilder::cuboid(200.0, 5.0, 200.0).position(Isometry::from_parts(tilt * Vec3::Y * -5.0, tilt));
    on_level.physics.insert_collider(slab.friction(material.friction).restitution(material.restitution), None);
    on_level.spawn(&rocks);
    let mut plain = PlainRapier::new(&hill);
    plain.spawn(&rocks);

    let [on_ground, on_level, plain] = [&mut on_ground as &mut dyn Run, &mut on_level, &mut plain].map(|run| {
        (0..600).for_each(|_| run.step());
        run.poses().iter().zip(&rocks).map(|(end, rock)| end.position.distance(rock.pose.position)).sum::<f32>()
    });
    for share in [on_ground / plain, on_level / plain] {
        assert!((0.9..1.1).contains(&share), "they roll {share} times as far");
    }
}

#[test]
fn an_arc_has_no_kink_where_rapier_takes_over_and_hands_back() {
    let [mut watched, mut alone] = [(); 2].map(|()| Field::flat(Settings::default()));
    let [rock, twin] = [&mut watched, &mut alone].map(|field| field.throw(Vec3::Y * 2.0, Vec3::new(20.0, 20.0, 0.0)));
    for tick in 0..200 {
        watched.observe(if (50..100).contains(&tick) { watched.position(rock) } else { AWAY });
        assert_eq!(watched.tick().full, usize::from((50..100).contains(&tick)));
        alone.tick();
        assert!(watched.position(rock).distance(alone.position(twin)) < 1e-3);
    }
}
