//! Random histories. The field checks the tier rules after every tick.

use proptest::{prelude::*, test_runner::RngSeed};
use rockfield::{Ground, Settings, Tier, glam::Vec3};

use crate::{Field, field::AWAY};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

#[derive(Clone, Debug)]
enum Event {
    Teleport(f32, f32),
    Blast(f32, f32, f32),
    Throw([f32; 3]),
    Retune { full: f32, band: f32, hysteresis: f32, pool: u32 },
}

fn event() -> impl Strategy<Value = Event> {
    let place = || -45.0f32..45.0;
    prop_oneof![
        (place(), place()).prop_map(|(x, z)| Event::Teleport(x, z)),
        (place(), place(), 0.0f32..40.0).prop_map(|(x, z, speed)| Event::Blast(x, z, speed)),
        [-100.0f32..100.0, -100.0..30.0, -100.0..100.0].prop_map(Event::Throw),
        (0.0f32..20.0, 0.0f32..20.0, 0.0f32..5.0, 0u32..100).prop_map(|(full, band, hysteresis, pool)| Event::Retune {
            full,
            band,
            hysteresis,
            pool
        }),
    ]
}

fn live(seed: u64, history: Vec<(Event, usize)>) -> Field {
    let mut settings = Settings::default();
    (settings.seed, settings.water_level) = (seed, Some(1.0));
    let mut field = Field::new(settings, Ground::hills(80.0, 6.0, seed).ok()).scattered(500);
    for (event, ticks) in history {
        match event {
            Event::Teleport(x, z) => field.stand(x, z),
            Event::Blast(x, z, speed) => drop(field.blast(x, z, 12.0, speed)),
            Event::Throw(velocity) => drop(field.throw(Vec3::Y * 9.0, velocity.into())),
            Event::Retune { full, band, hysteresis, pool } => field.retune(|tiers| {
                (tiers.full_radius, tiers.simplified_radius) = (full, full + band);
                (tiers.hysteresis, tiers.pool_size) = (hysteresis, pool);
            }),
        }
        field.run(ticks);
    }
    field
}

fn history() -> impl Strategy<Value = Vec<(Event, usize)>> {
    prop::collection::vec((event(), 1usize..15), 1..12)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn whatever_happened_every_rock_ends_dormant_on_a_chain_of_support(seed in 0u64..100, history in history()) {
        let mut field = live(seed, history);
        field.observe(AWAY);
        field.run_to_rest();
        prop_assert_eq!(field.run(3).awake(), 0);
        field.check_support();
    }

    #[test]
    fn given_room_an_eligible_rock_is_full_within_ten_ticks(seed in 0u64..100, history in history()) {
        let mut field = live(seed, history);
        field.retune(|tiers| *tiers = Settings::default().tiers);
        field.stand(0.0, 0.0);
        field.run(10);
        let near = field.simulation.rocks_within(&field.world, field.simulation.ground_point(0.0, 0.0), 11.99);
        prop_assert!(near.into_iter().all(|rock| field.tier(rock) == Tier::Full));
    }

    #[test]
    fn a_history_repeats_bit_for_bit(seed in 0u64..100, history in history()) {
        prop_assert_eq!(live(seed, history.clone()).hash(), live(seed, history).hash());
    }
}
