//! Rocks are strewn where they belong.

use rockfield::{
    Ground, RockState, Scatter, Settings,
    glam::{Vec3, Vec3Swizzles},
    rapier3d::prelude::ColliderBuilder,
};

use crate::{
    Field,
    level::{compound, count, tub},
};

fn states(field: &Field) -> Vec<RockState> {
    field.rocks().into_iter().map(|rock| field.state(rock)).collect()
}

#[test]
fn a_density_decides_the_share_of_each_place_and_the_count_holds() {
    let mut field = Field::flat(Settings::default());
    let density = |at: Vec3, _| [f32::NAN, -1.0, 0.25, 7.0][((at.x + 100.0) / 50.0) as usize % 4];
    field.simulation.scatter_where(&mut field.world, &Scatter::new(5000), density).unwrap();
    let [none, thin, thick] =
        [-100.0..0.0, 0.0..50.0, 50.0..100.0].map(|band| count(&field, |at| band.contains(&at.x)));
    assert!(none == 0 && thin + thick == 5000 && (900..1100).contains(&thin), "{none}, {thin} and {thick}");
}

#[test]
fn a_small_patch_holds_what_fits_and_refuses_more() {
    let Field { mut simulation, mut world, .. } = Field::flat(Settings::default());
    let patch = |at: Vec3, _| f32::from(at.xz().length() < 10.0);
    let error = simulation.scatter_where(&mut world, &Scatter::new(400), patch).unwrap_err().to_string();
    assert!(error.contains("density") && error.contains("0.8%"), "{error}");
    assert!(simulation.scatter_where(&mut world, &Scatter::new(1), |_, _| 0.0).is_err());
    simulation.scatter_where(&mut world, &Scatter::new(250), patch).unwrap();
    assert_eq!(simulation.rocks_within(&world, Vec3::ZERO, 10.1).len(), 250);
}

#[test]
fn a_scatter_keeps_out_of_walls_and_from_under_a_roof() {
    let mut field = Field::flat(Settings::default());
    let physics = &mut field.engine.physics;
    physics.insert_collider(ColliderBuilder::cuboid(20.0, 3.0, 20.0).translation(Vec3::X * 50.0), None);
    physics.insert_collider(ColliderBuilder::cuboid(20.0, 3.0, 20.0).translation(Vec3::Z * 50.0).sensor(true), None);
    let upside_down =
        rockfield::rapier3d::prelude::Pose::new(Vec3::new(-50.0, 5.0, 0.0), Vec3::X * std::f32::consts::PI);
    physics.insert_collider(compound(&tub(rockfield::glam::Vec2::splat(20.0), 6.0)).position(upside_down), None);

    let level = field.engine.bodies.obstacles(&field.engine.physics.colliders);
    let outdoors = |at, radius| f32::from(!level.touch(at, radius) && !level.cover(at));
    field.simulation.scatter_where(&mut field.world, &Scatter::new(20_000), outdoors).unwrap();
    let within = |x: f32, z: f32, half: f32| count(&field, |at| (at.x - x).abs() < half && (at.z - z).abs() < half);
    assert_eq!([within(50.0, 0.0, 20.1), within(-50.0, 0.0, 20.2)], [0, 0]);
    assert!(within(0.0, 50.0, 20.0) > 700 && within(50.0, 0.0, 22.0) > 80);
}

/// Over a plain that runs up a slope of 45 degrees past x = 50.
fn clustered(clustering: f32) -> Field {
    let mut field = Field::new(Settings::default(), Ground::from_fn(300.0, |x, _| (x - 50.0).max(0.0)).ok());
    let mut scatter = Scatter::new(15_000);
    scatter.clustering = clustering;
    field.simulation.scatter(&mut field.world, &scatter).unwrap();
    field
}

#[test]
fn clustered_rocks_gather_in_patches_at_the_foot_of_slopes_and_about_boulders_and_share_colours() {
    let [even, gathered] = [0.0, 1.0].map(|clustering| {
        let field = clustered(clustering);
        let rocks = states(&field);
        let band = |from: f32, to: f32| count(&field, |at| (from..to).contains(&at.x)) as f32 / (to - from);
        let near = |at: Vec3, radius| field.simulation.rocks_within(&field.world, at, radius);
        let plain: Vec<_> = rocks.iter().filter(|rock| rock.pose.position.x < 30.0).collect();
        let mean = |values: Vec<f32>| values.iter().sum::<f32>() / values.len() as f32;
        // The rocks a square metre within some metres of a rock's rim.
        let crowd = |rock: &RockState, metres: f32| {
            let area = std::f32::consts::PI * ((rock.radius + metres).powi(2) - rock.radius.powi(2));
            (near(rock.pose.position, rock.radius + metres).len() - 1) as f32 / area
        };
        let boulders = || plain.iter().filter(|rock| rock.radius > 0.6);
        let green = |rock: &RockState| f32::from(rock.appearance.unwrap().colour[1]);
        let contrast = |rock: &&RockState| {
            let other = *near(rock.pose.position, 3.0).iter().find(|&&other| field.state(other).id != rock.id)?;
            Some((green(rock) - green(&field.state(other))).abs())
        };
        [
            mean(plain.iter().step_by(10).map(|rock| crowd(rock, 8.0)).collect()) * 300.0 / band(-150.0, 30.0),
            band(44.0, 50.0) / band(-150.0, 30.0),
            mean(boulders().map(|rock| crowd(rock, 1.0)).collect())
                / mean(boulders().map(|rock| crowd(rock, 6.0)).collect()),
            1.0 / mean(plain.iter().step_by(10).filter_map(contrast).collect()),
            band(-150.0, 30.0) / band(55.0, 150.0) / 10.0,
        ]
    });
    assert!(gathered[4] > 3.0, "the slope is not bare: {gathered:?}");
    assert!(even.iter().zip(gathered).all(|(even, gathered)| gathered > even * 1.4), "{gathered:?} for {even:?}");
}
