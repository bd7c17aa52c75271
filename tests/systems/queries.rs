//! The grid against brute force, and ray casts.

use proptest::prelude::*;
use rockfield::{Ground, RockState, Scatter, Settings, Tier, glam::Vec3};

use crate::{Field, properties::seeded};

fn point(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_grid_agrees_with_brute_force_while_rocks_move_and_go(
        has_ground: bool,
        blast in point(30.0),
        queries in prop::collection::vec((point(70.0), 0.0f32..60.0), 20),
    ) {
        let mut field = Field::new(Settings::default(), Ground::hills(100.0, 8.0, 1).ok().filter(|_| has_ground));
        field.spawn(RockState::new(Vec3::Y * 40.0, 15.0));
        let mut scatter = Scatter::new(600);
        scatter.cube_size = 100.0;
        field.simulation.scatter(&mut field.world, &scatter).unwrap();
        field.blast(blast.x, blast.z, 40.0, 25.0);
        for (index, (centre, radius)) in queries.into_iter().enumerate() {
            field.run(4);
            let gone = field.rocks()[index * 13 + 1];
            if index % 2 == 0 {
                field.world.despawn(gone).unwrap();
            } else {
                field.simulation.despawn(&mut field.world, gone).unwrap();
            }
            field.throw(centre * 0.7, Vec3::X * 20.0);
            let mut expected = field.rocks();
            expected.retain(|&rock| field.position(rock).distance(centre) <= radius);
            prop_assert_eq!(field.simulation.rocks_within(&field.world, centre, radius), expected);
        }
    }
}

#[test]
fn a_ray_finds_the_first_rock_in_any_tier_or_else_the_ground() {
    let mut field = Field::flat(Settings::default());
    let rocks = [5.0, 20.0, 80.0].map(|x| field.seat(x, 0.0, 0.6));
    field.stand(0.0, 0.0);
    field.tick();
    assert_eq!(rocks.map(|rock| field.tier(rock)), [Tier::Full, Tier::Simplified, Tier::Dormant]);
    let cast = |from: Vec3, to: Vec3| field.simulation.cast_ray(&field.world, from, to - from, 500.0).unwrap();
    for rock in rocks {
        let hit = cast(Vec3::Y * 10.0, field.position(rock)).unwrap();
        assert_eq!(hit.rock, Some(rock));
        assert!((0.1..0.6).contains(&hit.point.distance(field.position(rock))));
    }
    assert_eq!(cast(Vec3::new(99.0, 0.2, 0.0), Vec3::Y * 0.2).unwrap().rock, Some(rocks[2]));
    let ground = cast(Vec3::Y * 10.0, Vec3::Z * 30.0).unwrap();
    assert!(ground.rock.is_none() && ground.point.abs_diff_eq(Vec3::Z * 30.0, 0.01));
    assert_eq!(cast(Vec3::Y * 10.0, Vec3::Y * 11.0), None);
}
