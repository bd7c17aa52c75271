//! Mutual gravity in a world.

use rockfield::{
    RockState, Settings, Shape, Shapes,
    glam::{DVec3, IVec3, Vec3},
};

use crate::{
    Field,
    field::{Engine, with_pool},
};

/// Seconds.
const PERIOD: f64 = 6.325_913_98;

fn space(mut settings: Settings, constant: f32) -> Field {
    (settings.gravity.down, settings.gravity.mutual, settings.gravity.constant) = (0.0, true, constant);
    Field::with_shapes(settings, None, Shapes::new(vec![Shape::sphere()]).unwrap())
}

fn place(field: &mut Field, position: Vec3, velocity: Vec3, radius: f32, mass: f32) {
    let mut body = RockState::new(position, radius).thrown(velocity);
    body.mass = Some(mass);
    field.spawn(body);
}

/// Each rock's mass, position and velocity.
fn bodies(field: &Field) -> Vec<(f64, DVec3, DVec3)> {
    let states = field.rocks().into_iter().map(|rock| field.state(rock));
    states.map(|s| (s.mass.unwrap().into(), s.pose.position.into(), s.velocity.unwrap().linear.into())).collect()
}

fn figure_eight() -> Field {
    let mut settings = with_pool(0);
    settings.tick_rate = 1000.0;
    let mut field = space(settings, 1.0);
    let (end, velocity) = (DVec3::new(0.970_004_36, -0.243_087_53, 0.0), DVec3::new(-0.932_407_37, -0.864_731_46, 0.0));
    for (position, velocity) in [(end, -velocity / 2.0), (-end, -velocity / 2.0), (DVec3::ZERO, velocity)] {
        place(&mut field, position.as_vec3(), velocity.as_vec3(), 0.01, 1.0);
    }
    field
}

#[test]
fn the_figure_eight_closes() {
    let mut field = figure_eight();
    let start = field.poses();
    field.run((PERIOD * 1000.0).round() as usize);
    assert!(crate::largest_move(&start, &field.poses()) < 0.005);
}

#[test]
fn energy_drifts_under_a_thousandth_in_a_hundred_periods() {
    let energy = |field: &Field| {
        let bodies = bodies(field);
        let each = |index: usize| {
            bodies[index].2.length_squared() / 2.0 - 1.0 / bodies[index].1.distance(bodies[(index + 1) % 3].1)
        };
        (0..3).map(each).sum::<f64>()
    };
    let mut field = figure_eight();
    let start = energy(&field);
    // With no pool there is nothing for rapier to step.
    let mut stub = rockfield::StubBackend::default();
    for _ in 0..100 {
        (0..(PERIOD * 1000.0) as usize).for_each(|_| stub.tick(&mut field.simulation, &mut field.world));
        assert!((energy(&field) / start - 1.0).abs() < 1e-3, "{} from {start}", energy(&field));
    }
}

#[test]
fn an_orbit_is_the_same_with_a_body_as_without() {
    let [full, simplified] = [512, 0].map(|pool| {
        let mut field = space(with_pool(pool), 1.0);
        place(&mut field, Vec3::ZERO, Vec3::ZERO, 1.0, 100.0);
        place(&mut field, Vec3::X * 4.0, Vec3::Z * 5.0, 0.2, 0.01);
        field.observe(Vec3::ZERO);
        assert_eq!(field.run(600).full, pool.min(2) as usize);
        field.poses()
    });
    assert!(crate::largest_move(&full, &simplified) < 0.01);
    assert!((full[0].position.distance(full[1].position) - 4.0).abs() < 0.02);
}

#[test]
fn a_cube_of_spheres_with_no_pool_crashes_into_one_clump_and_keeps_its_momentum() {
    let mut field = space(with_pool(0), 1.0);
    let lattice = (0..125).map(|index| IVec3::new(index % 5, index / 5 % 5, index / 25) - 2);
    for (index, place_in_lattice) in lattice.filter(|point| point.abs().max_element() == 2).enumerate() {
        place(&mut field, place_in_lattice.as_vec3() * 4.0, Vec3::ZERO, 1.0, 4.0 + (index % 3) as f32);
    }
    let (mut largest_net, mut largest_gross) = (0.0f64, 0.0f64);
    for _ in 0..900 {
        assert_eq!(field.tick().dormant, 0);
        let momenta: Vec<DVec3> = bodies(&field).into_iter().map(|(mass, _, velocity)| velocity * mass).collect();
        largest_net = largest_net.max(momenta.iter().sum::<DVec3>().length());
        largest_gross = largest_gross.max(momenta.iter().map(|momentum| momentum.length()).sum());
    }
    assert!(largest_net < largest_gross * 1e-4, "{largest_net} of {largest_gross}");
    let positions: Vec<Vec3> = field.poses().iter().map(|pose| pose.position).collect();
    for (index, position) in positions.iter().enumerate() {
        let others = positions.iter().enumerate().filter(|&(other, _)| other != index);
        let nearest = others.map(|(_, other)| other.distance(*position)).fold(f32::MAX, f32::min);
        assert!((1.9..2.1).contains(&nearest) && position.length() < 7.5, "{position} is {nearest} m from the next");
    }
}
