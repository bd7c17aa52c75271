//! Random play, with saves that may fail, must lose, double and move nothing.

use std::collections::BTreeMap;

use proptest::{prelude::*, test_runner::RngSeed};
use rockfield::{
    Blast, Crater, Ground, Pose, RockState, Scatter, Velocity,
    glam::{Vec2, Vec3},
};

use crate::game::{Game, Lasting, Memory, assert_same, hills, streaming};

/// Metres from the world's centre within which all happens. It is where four regions meet.
const YARD: f32 = 14.0;

#[derive(Clone, Copy, Debug)]
enum Move {
    Run(usize),
    Blast(Vec2),
    Dig(Vec2, f32),
    Pour(Vec2),
    Despawn {
        rock: usize,
        through_hecs: bool,
    },
    Carry(usize, Vec2),
    Tag(usize, u64),
    Save {
        slot: usize,
        fails: bool,
        in_background: bool,
    },
    /// Goes this many metres away for so many ticks, perhaps saving there, and comes back.
    Leave {
        metres: f64,
        ticks: usize,
        save: Option<(usize, bool)>,
    },
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let place = || (-YARD..YARD, -YARD..YARD).prop_map(Vec2::from);
    let slot = || prop_oneof![4 => Just(0), 1 => Just(1)];
    let fails = || prop::bool::weighted(0.25);
    let one = prop_oneof![
        3 => (1..150usize).prop_map(Move::Run),
        1 => place().prop_map(Move::Blast),
        1 => (place(), -1.0..2.0f32).prop_map(|(place, depth)| Move::Dig(place, depth)),
        1 => prop_oneof![place(), Just(Vec2::ZERO)].prop_map(Move::Pour),
        1 => (any::<usize>(), any::<bool>()).prop_map(|(rock, through_hecs)| Move::Despawn { rock, through_hecs }),
        1 => (any::<usize>(), place()).prop_map(|(rock, to)| Move::Carry(rock, to)),
        1 => any::<(usize, u64)>().prop_map(|(rock, tag)| Move::Tag(rock, tag)),
        3 => (slot(), fails(), any::<bool>()).prop_map(|(slot, fails, in_background)| Move::Save { slot, fails, in_background }),
        2 => (prop_oneof![Just(600.0), Just(2500.0), Just(20_000.0)], 1..300usize, prop::option::of((slot(), fails())))
            .prop_map(|(metres, ticks, save)| Move::Leave { metres, ticks, save }),
    ];
    prop::collection::vec(one, 5..25)
}

struct Play {
    game: Game,
    is_streamed: bool,
    slots: [Memory; 2],
}

fn new_game(is_streamed: bool) -> Game {
    Game::new(streaming(0.05), if is_streamed { hills() } else { Ground::hills(128.0, 6.0, 1).unwrap() })
}

/// The rocks and the heights about the yard. A streamed world loads them first.
fn yard(game: &mut Game) -> (BTreeMap<u64, Lasting>, Vec<f32>) {
    game.stand(0.0, 0.0);
    game.rocks.load_regions(&mut game.world).unwrap();
    let points = (-12..=12).flat_map(|x| (-12..=12).map(move |z| [x, z].map(|index| f64::from(index) * 2.0)));
    let heights = points.map(|[x, z]| game.local(x, 0.0, z)).map(|at| game.rocks.ground_point(at.x, at.z).y).collect();
    (game.census_about(0.0, 0.0, 64.0), heights)
}

impl Play {
    fn assert_saved(&self, slot: usize, expected: &(BTreeMap<u64, Lasting>, Vec<f32>)) {
        let (rocks, heights) = yard(&mut new_game(self.is_streamed).load(&self.slots[slot].copy()).unwrap());
        assert_same(&rocks, &expected.0, if self.is_streamed { 1e-3 } else { 0.0 });
        assert_eq!(heights, expected.1);
    }

    /// A background save is left under way.
    fn save(&mut self, slot: usize, fails: bool, in_background: bool) {
        _ = self.game.rocks.finish_save();
        self.slots[slot].contents().is_full = fails;
        match in_background {
            true => self.game.rocks.begin_save(&mut self.game.world, &self.slots[slot], &[]).unwrap(),
            false => assert_eq!(self.game.save(&self.slots[slot]).is_err(), fails),
        }
    }

    fn make(&mut self, one: Move) {
        let game = &mut self.game;
        let on_ground = |game: &Game, place: Vec2| {
            let at = game.local(place.x.into(), 0.0, place.y.into());
            game.rocks.ground_point(at.x, at.z)
        };
        let pick = |game: &Game, rock: usize| {
            let near = game.rocks.rocks_within(&game.world, on_ground(game, Vec2::ZERO), 25.0);
            near[rock % near.len()]
        };
        match one {
            Move::Run(ticks) => game.run(ticks),
            Move::Blast(place) => {
                let blast = Blast::new(on_ground(game, place), 8.0, 5.0);
                game.rocks.blast(&mut game.world, blast).map(drop).unwrap();
            }
            Move::Dig(place, depth) => {
                let at = on_ground(game, place);
                game.rocks.dig(&mut game.world, Crater::new(Vec2::new(at.x, at.z), 5.0, depth)).unwrap();
            }
            Move::Pour(place) => {
                for index in 0..16 {
                    let offset =
                        Vec3::new((index % 2) as f32 - 0.5, 2.0 + (index / 4) as f32, (index / 2 % 2) as f32 - 0.5);
                    game.spawn(RockState::new(on_ground(game, place) + offset * 0.9, 0.45));
                }
            }
            Move::Despawn { rock, through_hecs: true } => game.world.despawn(pick(game, rock)).unwrap(),
            Move::Despawn { rock, .. } => {
                let rock = pick(game, rock);
                game.rocks.despawn(&mut game.world, rock).unwrap();
            }
            Move::Carry(rock, to) => {
                let (rock, to) = (pick(game, rock), Pose::at(on_ground(game, to) + Vec3::Y * 3.0));
                game.rocks.move_rock(&mut game.world, rock, to, Velocity::default()).unwrap();
            }
            Move::Tag(rock, tag) => {
                let rock = pick(game, rock);
                game.rocks.set_tag(&mut game.world, rock, Some(tag)).unwrap();
            }
            Move::Save { slot, fails, in_background } => {
                self.save(slot, fails, in_background);
                if !fails && !in_background {
                    let expected = yard(&mut self.game);
                    self.assert_saved(slot, &expected);
                }
            }
            Move::Leave { .. } if !self.is_streamed => {}
            Move::Leave { metres, ticks, save } => self.leave(metres, ticks, save),
        }
    }

    fn leave(&mut self, metres: f64, ticks: usize, save: Option<(usize, bool)>) {
        // Within the window, what moves goes on moving.
        if metres < 4000.0 {
            self.game.settle();
        }
        let before = yard(&mut self.game);
        self.game.stand(metres, -metres / 3.0);
        self.game.run(ticks);
        if let Some((slot, fails)) = save {
            self.save(slot, fails, false);
            if !fails {
                self.assert_saved(slot, &before);
            }
        }
        let (rocks, heights) = yard(&mut self.game);
        assert_same(&rocks, &before.0, 1e-3);
        assert_eq!(heights, before.1);
    }
}

fn play(is_streamed: bool, moves: Vec<Move>) {
    let mut game = new_game(is_streamed);
    if !is_streamed {
        game.rocks.scatter(&mut game.world, &Scatter::new(800)).unwrap();
    }
    yard(&mut game);
    let mut play = Play { game, is_streamed, slots: Default::default() };
    let last = Move::Save { slot: 0, fails: false, in_background: false };
    moves.into_iter().chain([last]).for_each(|one| play.make(one));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("SCENARIOS").map_or(24, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(25),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_fixed_worlds_save_is_always_the_world(moves in moves()) {
        play(false, moves);
    }

    #[test]
    fn a_streamed_world_and_its_saves_are_the_same_after_going_there_and_back(moves in moves()) {
        play(true, moves);
    }
}
