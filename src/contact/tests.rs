use glam::{Mat3A, Quat, Vec3, Vec3A};
use rand::RngExt;
use rapier3d::parry::{math::Pose, query, shape::ConvexPolyhedron};

use super::{
    Body, Graph, Slot, Space, Surface, Twist,
    body::Form,
    closest::{Features, Hulls},
    lanes::Width,
};
use crate::landscape::{Ground, Purpose, Shapes, random_direction, stream};

fn random_body(shapes: &Shapes, radius: f32, random: &mut impl RngExt) -> Body {
    let rotation = Quat::from_axis_angle(random_direction(random), random.random_range(-3.0..3.0));
    Body {
        rotation,
        radius,
        mass: radius.powi(3),
        pull: 9.81,
        shape: shapes.choice(&[]).unwrap().pick(random),
        ..Body::default()
    }
}

#[test]
fn gaps_and_shallow_overlaps_are_parrys_at_any_ratio_of_sizes() {
    let (shapes, mut random) = (Shapes::generate(1), stream(1, Purpose::Spawn, 0));
    let forms: Vec<_> = shapes.hulls().map(|hull| Form::new(hull, Surface::default())).collect();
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
    let mut compared = 0;
    for case in 0..600 {
        let first = random_body(&shapes, [0.3, 1.6, 30.0][case % 3], &mut random);
        let mut second = random_body(&shapes, 0.3, &mut random);
        second.position = (random_direction(&mut random) * (first.radius + 0.4)).into();
        // parry's search gives up now and then.
        let Some(apart) = parrys([&first, &second]) else { continue };
        second.position -= Vec3A::from(apart.normal1) * (apart.dist - random.random_range(-0.02..0.1));

        let direction = first.rotation.conjugate() * second.position.normalize();
        let turns = [first.rotation, second.rotation].map(Mat3A::from_quat);
        let ours = Hulls::new(&forms, [&first, &second], turns).closest(
            wide::f32x8::ZERO,
            direction,
            1e4,
            &mut Features::default(),
        );
        let Some(expected) = parrys([&first, &second]).map(|contact| contact.dist) else { continue };
        let ours = ours.map(|closest| closest.gap).unwrap();
        compared += 1;
        assert!((ours - expected).abs() < 0.004, "{ours} for {expected} in case {case}");
    }
    assert!(compared > 580);
}

/// Lets 1,000 bodies fall into a heap, and returns how each ends.
fn heap(width: Width) -> Vec<(Vec3A, Quat)> {
    let (shapes, mut random, timestep) = (Shapes::generate(1), stream(1, Purpose::Spawn, 0), 1.0 / 60.0);
    let surface = Surface { friction: 0.7, restitution: 0.15 };
    let mut graph = Graph::new(Space { shapes: shapes.clone(), ground_surface: surface, hard_hit: f32::MAX, timestep });
    graph.set_surfaces(|_| surface, surface);
    graph.width = width;
    let ground = Ground::hills(40.0, 2.0, 1).unwrap();
    let place = |index: u32| {
        let position = Vec3::new((index % 10) as f32, (index / 100 + 4) as f32, (index / 10 % 10) as f32) * 0.65;
        let body =
            Body { position: position.into(), ..random_body(&shapes, random.random_range(0.15..0.32), &mut random) };
        (graph.add(body), body)
    };
    let mut bodies: Vec<(Slot, Body)> = (0..1000).map(place).collect();
    for _ in 0..90 {
        bodies.iter().for_each(|&(slot, body)| graph.update(slot, body));
        graph.touch(Some(&ground));
        graph.solve();
        for (slot, body) in &mut bodies {
            body.twist.linear.y -= body.pull * timestep;
            let [travel, end] = graph.twists(*slot).unwrap_or([body.twist; 2]);
            body.position += travel.linear * timestep;
            body.rotation = (Quat::from_scaled_axis((travel.angular * timestep).into()) * body.rotation).normalize();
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

fn empty_graph(shapes: &Shapes) -> Graph {
    Graph::new(Space { shapes: shapes.clone(), ground_surface: Surface::default(), hard_hit: 1.0, timestep: 0.02 })
}

#[test]
fn a_body_that_leans_is_woken_when_one_above_it_leaves() {
    let shapes = Shapes::new(vec![crate::Shape::sphere()]).unwrap();
    let ball = random_body(&shapes, 0.3, &mut stream(1, Purpose::Spawn, 0));
    for leans in [false, true] {
        let (mut graph, mut woken) = (empty_graph(&shapes), Vec::new());
        let (lower, upper) = (graph.add(Body { leans, ..ball }), graph.add(ball));
        for height in [0.6, 0.7] {
            graph.update(upper, Body { position: Vec3A::Y * height, ..ball });
            graph.touch(None);
            graph.land_blows(&mut woken);
            graph.solve();
        }
        assert_eq!(woken == [lower], leans);
    }
}

#[test]
fn a_body_leans_on_a_boulders_steep_side_but_not_on_its_top_or_on_its_like() {
    let shapes = Shapes::new(vec![crate::Shape::sphere()]).unwrap();
    let ball = random_body(&shapes, 0.3, &mut stream(1, Purpose::Spawn, 0));
    let (surface, side) = (Surface { friction: 0.7, restitution: 0.0 }, Vec3A::new(0.8, 0.6, 0.0));
    for (radius, direction, leans) in [(3.0, side, true), (3.0, Vec3A::Y, false), (0.3, side, false)] {
        let mut graph = empty_graph(&shapes);
        graph.set_surfaces(|_| surface, surface);
        graph.add(Body { radius, ..ball });
        let slot = graph.add(ball);
        graph.update(slot, Body { position: direction * (radius + ball.radius), ..ball });
        graph.touch(None);
        graph.solve();
        assert_eq!((graph.outcome(slot).has_footing, graph.outcome(slot).leans), (true, leans));
    }
}

#[test]
fn the_worlds_edge_stops_a_body_with_many_corners_in_the_ground() {
    let (shapes, ground) = (Shapes::generate(1), Ground::flat(20.0).unwrap());
    let (mut graph, body) = (empty_graph(&shapes), random_body(&shapes, 0.5, &mut stream(1, Purpose::Spawn, 0)));
    let position = Vec3A::X * ground.limit_for(shapes.hull(body.shape), body.radius);
    let slot = graph.add(body);
    graph.update(slot, Body { position, twist: Twist { linear: Vec3A::X, ..Twist::default() }, ..body });
    graph.touch(Some(&ground));
    graph.solve();
    assert!(graph.twists(slot).is_some_and(|[travel, _]| travel.linear.x < 0.01));
}

#[test]
fn the_slots_of_a_crowd_that_has_gone_are_given_up_and_the_rest_still_meet() {
    let (shapes, mut random) = (Shapes::generate(1), stream(1, Purpose::Spawn, 0));
    let (mut graph, body) = (empty_graph(&shapes), random_body(&shapes, 0.3, &mut random));
    let slots: Vec<Slot> = (0..20_000).map(|x| graph.add(Body { position: Vec3A::X * x as f32, ..body })).collect();
    graph.touch(None);
    graph.solve();
    slots.iter().filter(|slot| slot.index() != 300).for_each(|&slot| graph.remove(slot));
    graph.touch(None);
    graph.solve();
    graph.shrink();

    let falling = Body { position: graph.body(Slot(300)).position + Vec3A::Y * 0.7, ..body };
    let slot = graph.add(falling);
    graph.update(slot, Body { twist: Twist { linear: Vec3A::NEG_Y * 30.0, ..Twist::default() }, ..falling });
    graph.touch(None);
    graph.solve();
    assert_eq!(graph.hits().map(|hit| hit.bodies).collect::<Vec<_>>(), [[Slot(300), Slot(1)]]);
    assert_eq!(graph.slots(), 301);
}
