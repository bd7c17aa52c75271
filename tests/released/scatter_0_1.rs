//! A plain scatter gives the rocks that it gave in 0.1.0.

use rockfield::{Appearance, Ground, Pose, Rock, Scatter, Settings, Shapes, Simulation, hecs::World};

#[test]
fn a_plain_scatter_is_unchanged() {
    let mut world = World::new();
    let mut rocks =
        Simulation::new(Settings::default(), Ground::hills(200.0, 10.0, 1).ok(), Shapes::generate(1)).unwrap();
    rocks.scatter(&mut world, &Scatter::new(10_000)).unwrap();
    let mut sums = [0.0; 7];
    for (rock, pose, appearance) in world.query_mut::<(&Rock, &Pose, &Appearance)>() {
        let [x, y, z] = pose.position.to_array();
        let parts = [x, y, z, pose.rotation.x, rock.radius(), rock.shape().shape.into(), appearance.colour[0].into()];
        for (sum, part) in sums.iter_mut().zip(parts) {
            *sum += f64::from(part) * f64::from(rock.id() % 7 + 1);
        }
    }
    let released = [1893.094, 224_628.748, -285.775, -793.964, 13_263.351, 144_627.0, 4_492_540.0];
    assert!(sums.iter().zip(released).all(|(sum, released)| (sum - released).abs() < 0.01), "{sums:?}");
}
