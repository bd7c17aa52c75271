//! Heaps, and what holds them up.

use rockfield::{
    Ground, RockState, Settings, Shape, ShapeId, Shapes, Tier,
    glam::{Vec2, Vec3},
    hecs::Entity,
};

use crate::{
    Field,
    field::{AWAY, with_pool},
    largest_move,
};

/// Drops 60 rocks at (x, 0), and returns the ticks that they take to settle.
fn drop_heap(field: &mut Field, x: f32, variation: usize) -> usize {
    field.stand(x, 0.0);
    for index in 0..60 {
        let jitter = Vec2::from_angle((index + variation * 60) as f32 * 2.4) * 0.04;
        let place = Vec2::new((index % 4) as f32, (index / 4 % 4) as f32) * 0.75 - 1.1 + jitter;
        field.spawn(RockState::new(Vec3::new(x + place.x, 0.4 + (index / 16) as f32 * 0.75, place.y), 0.37));
    }
    field.run_to_rest()
}

fn heap() -> Field {
    let mut field = Field::flat(Settings::default());
    drop_heap(&mut field, 0.0, 0);
    let raised = field.rocks().into_iter().filter(|&rock| field.clearance(rock) > 0.1).count();
    assert!(raised >= 5, "only {raised} rocks lie on others");
    field
}

#[test]
fn a_heap_outlasts_a_walk_away_and_back_across_borders_and_with_too_small_a_pool() {
    for pool in [512, 20] {
        let mut field = heap();
        let before = field.poses();
        field.retune(|tiers| tiers.pool_size = pool);
        field.walk(0.0, 45.0);
        assert_eq!(field.counts().dormant, 60);
        field.walk(45.0, 12.0);
        assert!((1..60).contains(&field.run(60).full), "the heap should straddle the border");
        field.walk(12.0, 0.0);
        assert_eq!(largest_move(&before, &field.poses()), 0.0);
    }
}

#[test]
fn nothing_is_left_hanging_when_the_bottom_of_a_heap_is_taken_away() {
    for pool in [512, 0] {
        let mut field = heap();
        field.retune(|tiers| tiers.pool_size = pool);
        field.observe(AWAY);
        field.run(3);
        let (bottom, top): (Vec<_>, Vec<_>) = field.rocks().into_iter().partition(|&rock| field.clearance(rock) < 0.02);
        let heights: Vec<f32> = top.iter().map(|&rock| field.position(rock).y).collect();
        bottom.into_iter().for_each(|rock| field.simulation.despawn(&mut field.world, rock).unwrap());
        field.run_to_rest();
        assert!(top.iter().zip(heights).all(|(&rock, height)| field.position(rock).y < height));
    }
}

/// Three cubes, 1 m a side, on top of each other and at rest.
fn tower(settings: Settings) -> (Field, [Entity; 3]) {
    let corners: Vec<_> = (0..8).map(|bits| Vec3::from([1, 2, 4].map(|bit| f32::from(bits & bit > 0)))).collect();
    let shapes = Shapes::new(vec![Shape::convex(&corners).unwrap()]).unwrap();
    let mut field = Field::with_shapes(settings, Ground::flat(200.0).ok(), shapes);
    let cubes = [0.5, 1.5, 2.5].map(|y| {
        let mut cube = RockState::new(Vec3::Y * y, 0.75f32.sqrt());
        (cube.shape, cube.velocity) = (Some(ShapeId::default()), None);
        field.spawn(cube)
    });
    (field, cubes)
}

#[test]
fn a_rock_falls_in_any_tier_when_the_one_under_it_is_knocked_away() {
    for (distance, tier, pool) in
        [(3.0, Tier::Full, 512), (20.0, Tier::Simplified, 512), (80.0, Tier::Dormant, 512), (80.0, Tier::Dormant, 0)]
    {
        let (mut field, [bottom, middle, top]) = tower(with_pool(pool));
        field.stand(0.0, distance);
        field.run(5);
        assert_eq!(field.tier(top), tier);
        field.kick(bottom, Vec3::X * 25.0);
        field.run_to_rest();
        assert!(
            field.position(middle).y < 0.6 && field.position(top).y < 1.6,
            "{tier:?} with a pool of {pool}: {:?}",
            field.poses()
        );
    }
}

#[test]
fn lifting_the_top_rock_leaves_those_under_it_at_rest() {
    let (mut field, [bottom, middle, top]) = tower(Settings::default());
    field.kick(top, Vec3::new(5.0, 8.0, 0.0));
    field.run(30);
    assert_eq!([bottom, middle].map(|rock| field.position(rock)), [Vec3::Y * 0.5, Vec3::Y * 1.5]);
}

#[test]
fn a_restored_rock_that_was_pinned_to_a_steep_slope_falls_when_the_one_on_it_goes() {
    for (slope, falls) in [(1.5f32, true), (0.0, false)] {
        let (ground, shapes) = (Ground::from_fn(40.0, |x, _| x * slope), Shapes::new(vec![Shape::sphere()]));
        let mut field = Field::with_shapes(Settings::default(), ground.ok(), shapes.unwrap());
        let on_slope = Vec3::new(-slope, 1.0, 0.0).normalize() * 0.5;
        let [pinned, pin] = [on_slope, on_slope + Vec3::Y].map(|position| {
            let mut ball = RockState::new(position, 0.5);
            ball.velocity = None;
            field.spawn(ball)
        });
        field.simulation.despawn(&mut field.world, pin).unwrap();
        field.run(30);
        assert_eq!(field.position(pinned) != on_slope, falls);
    }
}

#[test]
fn a_heap_three_kilometres_out_settles_about_as_soon_as_one_at_the_centre() {
    let ground = Ground::flat(6100.0).ok();
    // One heap's time is chaotic, so take the median of several.
    let [centre, far] = [0.0, 3000.0].map(|x| {
        let mut field = Field::new(Settings::default(), ground.clone());
        let mut ticks = [0, 1, 2, 3, 4].map(|heap| drop_heap(&mut field, x - heap as f32 * 20.0, heap));
        ticks.sort_unstable();
        ticks[2]
    });
    assert!(far * 2 <= centre * 3, "{far} ticks against {centre}");
}

#[test]
fn hundreds_of_rocks_in_a_gully_come_to_rest_and_give_their_bodies_back() {
    for pool in [512, 0] {
        let mut field = Field::new(with_pool(pool), Ground::from_fn(40.0, |x, _| x.abs() * 0.9).ok()).scattered(450);
        field.blast(0.0, 0.0, 40.0, 4.0);
        field.run_to_rest();
        assert_eq!(field.run(3).dormant, 450);
    }
}
