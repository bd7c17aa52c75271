//! Saves of format version 1. Each has the settings that it was made with, and the dump of the tick after it.

use std::{fs, path::Path, process::Command};

/// Numbers may differ by the rounding of another machine, and by what better physics does in one tick.
fn opens_whole(name: &str) {
    let (folder, fixtures) = (tempfile::tempdir().unwrap(), Path::new("tests/released/fixtures"));
    let (save, dump) = (folder.path().join("a.save"), folder.path().join("dump.csv"));
    fs::copy(fixtures.join(format!("{name}.save")), &save).unwrap();
    let mut simulate = Command::new(env!("CARGO_BIN_EXE_rockfield"));
    simulate.args(["simulate", "--ticks", "1", "--config"]).arg(fixtures.join(format!("{name}.toml")));
    let output = simulate.arg("--save").arg(save).arg("--dump").arg(&dump).output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let [found, expected] = [dump, fixtures.join(format!("{name}.csv"))].map(|path| fs::read_to_string(path).unwrap());
    assert_eq!(found.lines().count(), expected.lines().count());
    for (found, expected) in found.lines().zip(expected.lines()).skip(1) {
        let [found, expected] = [found, expected].map(|row| row.split(',').collect::<Vec<_>>());
        let is_moving = expected[10..13] != ["0.0"; 3];
        let is_near = |column: usize| {
            let [found, expected] = [&found, &expected].map(|row| row[column].parse::<f64>().unwrap());
            (found - expected).abs() < if is_moving { 0.2 } else { 2e-3 }
        };
        assert!(found[..2] == expected[..2] && (3..10).chain([13]).all(is_near), "{found:?} was {expected:?}");
    }
}

#[test]
fn a_fixed_world_opens_whole() {
    opens_whole("fixed-1");
}

/// Most of its rocks are not in the save, so this also pins the generator.
#[test]
fn a_streamed_world_opens_whole() {
    opens_whole("streamed-1");
}

/// A save names a broken rock's piece by its variant alone.
#[test]
fn a_shape_is_cut_into_the_same_pieces() {
    let shapes = rockfield::Shapes::new(vec![rockfield::Shape::cuboid([3.0, 2.0, 1.0].into()).unwrap()]).unwrap();
    for (variant, volume) in [(4, 0.6095), (16, 0.4741), (20, 0.1656), (64, 0.3521), (68, 0.2996), (208, 0.2869)] {
        assert!((shapes.hull(rockfield::ShapeId { shape: 0, variant }).volume() - volume).abs() < 1e-3);
    }
}
