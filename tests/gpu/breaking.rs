use rockfield::{RockState, Shape, glam::Vec3};

use crate::{EMPTY, SIZE, Studio, difference, renderer};

fn studio() -> Studio {
    Studio::new(None, &[&EMPTY, &["graphics.dust=false", "gravity.down=0"]], SIZE)
        .looking([0.0, 6.0, 5.0], [0.0, 5.0, 0.0])
}

#[test]
#[ignore = "needs a GPU"]
fn pieces_are_drawn_where_their_rock_was_and_show_paler_faces_as_they_part() {
    let mut studio = studio();
    let empty = studio.run(1).shoot();
    let rock = studio.scene.simulation.spawn(&mut studio.scene.world, RockState::new(Vec3::Y * 5.0, 1.5)).unwrap();
    let whole = studio.run(1).shoot();
    let pieces = studio.scene.simulation.break_rock(&mut studio.scene.world, rock, Vec3::new(0.0, 6.0, 2.0)).unwrap();
    let broken = studio.run(1).shoot();
    let (before, after) = (difference(&empty, &whole), difference(&empty, &broken));
    assert!(before > 0.03 && (after / before - 1.0).abs() < 0.15, "{before} and {after}");

    let shapes = studio.scene.simulation.environment().shapes.clone();
    let brightness = |studio: &mut Studio, is_fresh: bool| {
        // The same piece, with a face of that kind turned to the eye.
        let mut piece = RockState::of(&studio.scene.world, pieces[0]).unwrap();
        let mesh = shapes.mesh(piece.shape.unwrap(), 0);
        let corners = (0..mesh.positions.len()).step_by(3).filter(|&corner| mesh.is_fresh[corner] == is_fresh);
        let area = |&first: &usize| {
            let [a, b, c] = [0, 1, 2].map(|corner| mesh.positions[first + corner]);
            ((b - a).cross(c - a).length() * 1e4) as u32
        };
        let first = corners.max_by_key(area).unwrap();
        piece.pose.rotation = rockfield::glam::Quat::from_rotation_arc(mesh.normals[first], Vec3::Z);
        let middle = piece.pose.rotation * mesh.positions[first..first + 3].iter().sum::<Vec3>() / 3.0 * piece.radius;
        piece.pose.position = Vec3::new(0.0, 5.8, 4.0) - middle;
        studio.scene.simulation.move_rock(&mut studio.scene.world, pieces[0], piece.pose, Default::default()).unwrap();
        let picture = studio.run(2).shoot();
        // The median of a wide patch leaves out mottles and lichen.
        let mut reds: Vec<u32> = (0..10_000).map(|at| picture[(110 + at % 100, 40 + at / 100)][0].into()).collect();
        *reds.select_nth_unstable(5000).1
    };
    let [fresh, old] = [true, false].map(|is_fresh| brightness(&mut studio, is_fresh));
    assert!(fresh > old * 21 / 20, "{fresh} and {old}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_shape_that_is_added_is_drawn_as_a_new_renderer_draws_it_and_pieces_stay() {
    let mut studio = studio();
    let rock = studio.scene.simulation.spawn(&mut studio.scene.world, RockState::new(Vec3::new(-2.0, 5.0, 0.0), 1.0));
    studio.scene.simulation.break_rock(&mut studio.scene.world, rock.unwrap(), Vec3::ZERO).unwrap();
    let before = studio.run(1).shoot();
    let mut plank = RockState::new(Vec3::new(1.0, 5.0, 0.0), 1.5);
    plank.shape = studio.scene.simulation.add_shape(Shape::cuboid(Vec3::new(3.0, 1.0, 0.2)).unwrap()).ok();
    studio.scene.simulation.spawn(&mut studio.scene.world, plank).unwrap();
    let followed = studio.run(1).shoot();
    studio.renderer = renderer(&studio.gpu, &studio.scene);
    assert!(difference(&before, &followed) > 0.02 && difference(&followed, &studio.shoot()) < 0.001);
}
