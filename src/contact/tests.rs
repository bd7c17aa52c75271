use glam::{Quat, Vec3, Vec3A};
use rand::RngExt;
use rapier3d::parry::{math::Pose, query, shape::ConvexPolyhedron};

use super::{Body, Graph, Slot, Surface, Twist, Work, lanes::Width};
use crate::landscape::{Ground, Purpose, Shape, Shapes, random_direction, stream};

const TIMESTEP: f32 = 1.0 / 60.0;

fn random_body(shapes: &Shapes, radius: f32, random: &mut impl RngExt) -> Body {
    let rotation = Quat::from_axis_angle(random_direction(random), random.random_range(-3.0..3.0));
    let shape = shapes.choice(&[]).unwrap().pick(random);
    Body { rotation, radius, mass: radius.powi(3), gravity: 9.81, shape, ..Body::default() }
}

fn empty_graph(shapes: &Shapes, surface: Surface) -> Graph {
    let mut graph = Graph::new(shapes, TIMESTEP);
    graph.set_shapes(shapes, |_| surface, surface);
    graph.set_hit_speed(1.0);
    graph
}

fn add_moving(graph: &mut Graph, body: Body) -> Slot {
    let slot = graph.add(body);
    graph.start(slot, body);
    slot
}

/// Returns the bodies that it woke. Those that `state_of` leaves out stay as they are.
fn tick(graph: &mut Graph, ground: Option<&Ground>, state_of: impl Fn(Slot) -> Option<Body> + Sync) -> Vec<Slot> {
    let mut woken = Vec::new();
    Work::unlimited(|work| {
        graph.update(work, state_of)?;
        for round in 0.. {
            graph.begin_round(&mut woken);
            if graph.rounds() == round {
                break;
            }
            graph.build_tree(work)?;
            graph.collide(work, ground)?;
        }
        graph.solve(work)
    });
    woken
}

#[test]
fn gaps_and_shallow_overlaps_are_parrys_at_any_ratio_of_sizes() {
    let (shapes, mut random) = (Shapes::generate(1), stream(1, Purpose::Spawn, 0));
    let parrys = |[first, second]: [&Body; 2]| {
        let [(here, ours), (there, theirs)] = [first, second].map(|body| {
            let corners: Vec<_> =
                shapes.hull(body.shape).mesh().positions.iter().map(|&corner| corner * body.radius).collect();
            (
                Pose::from_parts(body.position.into(), body.rotation),
                ConvexPolyhedron::from_convex_hull(&corners).unwrap(),
            )
        });
        query::contact(&here, &ours, &there, &theirs, 100.0).unwrap()
    };
    let (mut graph, mut compared) = (empty_graph(&shapes, Surface::default()), 0);
    for case in 0..600 {
        let first = random_body(&shapes, [0.3, 1.6, 30.0][case % 3], &mut random);
        let mut second = random_body(&shapes, 0.3, &mut random);
        second.position = (random_direction(&mut random) * (first.radius + 0.4)).into();
        // parry's search gives up now and then.
        let Some(apart) = parrys([&first, &second]) else { continue };
        second.position -= Vec3A::from(apart.normal1) * (apart.dist - random.random_range(-0.02..0.01));
        let Some(expected) = parrys([&first, &second]).map(|contact| contact.dist) else { continue };

        let slots = [first, second].map(|body| add_moving(&mut graph, body));
        tick(&mut graph, None, |_| None);
        let ours = graph.contacts().map(|contact| contact.gap).fold(f32::MAX, f32::min);
        assert!((ours - expected).abs() < 0.004, "{ours} for {expected} in case {case}");
        slots.into_iter().for_each(|slot| graph.remove(slot));
        compared += 1;
    }
    assert!(compared > 580);
}

/// Lets 1,500 bodies of every kind fall into a heap, and returns how each ends.
fn heap(width: Width) -> Vec<(Vec3A, Quat)> {
    let others =
        [Shape::cuboid(Vec3::new(2.0, 1.0, 1.0)).unwrap(), Shape::cylinder(1.0, 2.0).unwrap(), Shape::sphere()];
    let shapes = Shapes::new([&others, Shapes::generate(1).as_slice()].concat()).unwrap();
    let (mut graph, mut random) =
        (empty_graph(&shapes, Surface { friction: 0.7, restitution: 0.15 }), stream(1, Purpose::Spawn, 0));
    graph.width = width;
    let ground = Ground::hills(40.0, 2.0, 1).unwrap();
    let place = |index: u32| {
        let position = Vec3::new((index % 10) as f32, (index / 100 + 4) as f32, (index / 10 % 10) as f32) * 0.65;
        let mut body = random_body(&shapes, random.random_range(0.15..0.32), &mut random);
        (body.position, body.shape.shape) = (position.into(), (index % 11) as u8);
        (add_moving(&mut graph, body), body)
    };
    let mut bodies: Vec<(Slot, Body)> = (0..1500).map(place).collect();
    for _ in 0..90 {
        tick(&mut graph, Some(&ground), |slot| Some(bodies[slot.index() - 1].1));
        for (slot, body) in &mut bodies {
            let falling = Twist { linear: body.twist.linear - Vec3A::Y * (body.gravity * TIMESTEP), ..body.twist };
            let [travel, end] = graph.twists(*slot).unwrap_or([falling; 2]);
            body.position += travel.linear * TIMESTEP;
            body.rotation = (Quat::from_scaled_axis((travel.angular * TIMESTEP).into()) * body.rotation).normalize();
            body.twist = end;
        }
    }
    bodies.into_iter().map(|(_, body)| (body.position, body.rotation)).collect()
}

#[test]
fn every_vector_width_gives_the_same_bits() {
    let baseline = heap(Width::Baseline);
    assert!(baseline.iter().all(|(position, _)| position.y > 0.0), "they fell through");
    assert!(baseline == heap(Width::widest()));
}

#[test]
fn a_gentle_load_on_a_resting_body_is_linked_and_listed_and_a_near_miss_is_not() {
    let shapes = Shapes::new(vec![Shape::sphere()]).unwrap();
    let ball = random_body(&shapes, 0.3, &mut stream(1, Purpose::Spawn, 0));
    for (offset, touches) in [(Vec3A::Y * 0.6, true), (Vec3A::X * 0.608, false)] {
        let (mut graph, mut loaded) = (empty_graph(&shapes, Surface::default()), Vec::new());
        let pair = [graph.add(ball), add_moving(&mut graph, Body { position: offset, ..ball })];
        assert_eq!(tick(&mut graph, None, |_| None), []);
        graph.take_loaded(&mut loaded);
        let mut links = Vec::new();
        Work::unlimited(|work| graph.visit_links(work, |link| links.push(link.bodies)));
        assert_eq!((links == [pair], loaded == pair[..1]), (touches, touches));
    }
}

#[test]
fn the_worlds_edge_stops_a_body_with_many_corners_in_the_ground() {
    let (shapes, ground) = (Shapes::generate(1), Ground::flat(20.0).unwrap());
    let mut graph = empty_graph(&shapes, Surface::default());
    let body = random_body(&shapes, 0.5, &mut stream(1, Purpose::Spawn, 0));
    let position =
        Vec3A::from(ground.edge.clamp(glam::Vec3::X * 1e4, shapes.hull(body.shape).inner_radius * body.radius));
    let slot = add_moving(&mut graph, Body { position, twist: Twist { linear: Vec3A::X, ..Twist::default() }, ..body });
    tick(&mut graph, Some(&ground), |_| None);
    assert!(graph.twists(slot).is_some_and(|[travel, _]| travel.linear.x < 0.01));
}

#[test]
fn the_slots_of_a_pile_that_has_gone_are_given_up_and_the_rest_still_meet() {
    let (shapes, mut random) = (Shapes::generate(1), stream(1, Purpose::Spawn, 0));
    let (mut graph, body) = (empty_graph(&shapes, Surface::default()), random_body(&shapes, 0.3, &mut random));
    let slots: Vec<Slot> = (0..20_000).map(|x| graph.add(Body { position: Vec3A::X * x as f32, ..body })).collect();
    tick(&mut graph, None, |_| None);
    slots.iter().filter(|slot| slot.index() != 300).for_each(|&slot| graph.remove(slot));
    tick(&mut graph, None, |_| None);
    graph.shrink();

    let (position, linear) = (graph.body(Slot(300)).position + Vec3A::Y * 0.7, Vec3A::NEG_Y * 30.0);
    let falling = add_moving(&mut graph, Body { position, twist: Twist { linear, ..Twist::default() }, ..body });
    assert_eq!(tick(&mut graph, None, |_| None), [Slot(300)]);
    assert_eq!(graph.hits().map(|hit| hit.bodies).collect::<Vec<_>>(), [[falling, Slot(300)]]);
    assert_eq!(graph.slots(), 301);
}

#[test]
fn each_body_holds_a_bounded_number_of_pairs_at_any_overlap_and_speed() {
    const BODIES: usize = 3000;
    let (shapes, mut random) = (Shapes::generate(1), stream(1, Purpose::Spawn, 0));
    // All at one point, and then all about to meet there.
    for distance in [0.0, 6.0] {
        let mut graph = empty_graph(&shapes, Surface::default());
        for _ in 0..BODIES {
            let position = Vec3A::from(random_direction(&mut random)) * distance;
            let twist = Twist { linear: -position / TIMESTEP, ..Twist::default() };
            add_moving(&mut graph, Body { position, twist, ..random_body(&shapes, 0.3, &mut random) });
        }
        tick(&mut graph, None, |_| None);
        let (pairs, _) = graph.sizes();
        assert!((BODIES * 30..=BODIES * 64 * 2).contains(&pairs), "{pairs} pairs from {distance} m");
    }
}
