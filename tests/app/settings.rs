use rockfield::config::{SCENES, Stack, keys};

use crate::Folder;

#[test]
fn layers_stack_in_order_and_arrays_replace() {
    let folder = Folder::new();
    folder.write("rockfield.toml", "blasts = []\ntiers.full_radius = 5\ntiers.hysteresis = 1");
    let printed = folder.expect(0, "--set tiers.hysteresis=2 config --scene spike --set gravity.method=tree").0;
    for line in ["blasts = []", "full_radius = 5.0", "hysteresis = 2.0", "pool_size = 4096", "method = \"tree\""] {
        assert!(printed.lines().any(|printed| printed == line), "{line} is not in {printed}");
    }
}

#[test]
fn what_config_prints_reads_back_the_same_for_every_scene() {
    let folder = Folder::new();
    for (scene, _) in SCENES {
        let config = Stack::new(Some(scene), &[""; 0]).unwrap().load().unwrap();
        folder.write("all.toml", config.to_toml().unwrap());
        assert_eq!(Stack::new(None, &[""; 0]).unwrap().with_file(Some(&folder.path("all.toml"))).load(), Ok(config));
    }
}

#[test]
fn the_defaults_of_the_app_are_those_of_the_library() {
    let config = Stack::new(None, &["water.enabled=false", "rocks.clustering=0"]).unwrap().load().unwrap();
    assert_eq!(config.settings(), rockfield::Settings::default());
    assert_eq!(config.rocks.radius_range, rockfield::Scatter::new(0).radius_range);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let folder = Folder::new();
    let read = |text: &str| {
        let path = folder.write("my réglages/a b.toml", text).path("my réglages/a b.toml");
        Stack::new(None, &[""; 0]).unwrap().with_file(Some(&path)).load().unwrap()
    };
    let clean = read("[tiers]\nfull_radius = 9.0\n");
    assert_eq!(clean.tiers.full_radius, 9.0);
    for text in
        ["\u{feff}[tiers]\r\nfull_radius = 9.0\r\n", "tiers.full_radius = 9", "tiers = { full_radius = 9 } # near"]
    {
        assert_eq!(read(text), clean);
    }
}

#[test]
fn whole_numbers_and_names_are_read_as_people_type_them() {
    let folder = Folder::new();
    let settings = "world.size = 2000\nrocks.count = 1e6\nterrain.shape = 'Mountain'\ngraphics.quality = 'HIGH'\n\
        rocks.placed = [{ position = [0, 1, 0], radius = 1, shape = 'Sphere', colour = [1.0, 2, 3] }]";
    let arguments = "config --scene FLAT --set tiers.pool_size=2e3 --set gravity.method=Tree --set grass.enabled=False";
    let printed = folder.write("rockfield.toml", settings).expect(0, arguments).0;
    let values = ["count = 1000000", "\"mountain\"", "\"high\"", "\"sphere\"", "[1, 2, 3]", "height = 0.0"];
    for value in values.into_iter().chain(["pool_size = 2000", "\"tree\"", "[grass]\nenabled = false"]) {
        assert!(printed.contains(value), "{value} is not in {printed}");
    }
}

#[cfg(unix)]
#[test]
fn settings_from_a_pipe_count() {
    use std::io::Write;

    for (command, expected) in
        [("config", "count = 7"), ("simulate --ticks 1", "rocks       7,"), ("", "rocks       7,")]
    {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(b"rocks.count = 7").unwrap();
        drop(writer);
        let output = Folder::new().command(&format!("{command} --config /dev/stdin")).stdin(reader).output().unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().contains(expected), "{command}");
    }
}

#[test]
fn a_fault_is_named_with_its_file_line_and_key() {
    let faults = [
        ("[tiers]\nfull_raduis = 3", "did you mean tiers.full_radius?"),
        ("\n[teirs]\nfull_radius = 3", "did you mean tiers?"),
        ("[tiers]\nfull_radius = \"far\"", "tiers.full_radius"),
        ("[tiers]\nhysteresis = nan", "tiers.hysteresis"),
        ("[tiers]\nfull_radius = -1", "tiers.full_radius"),
        ("[tiers]\npool_size = -1", "tiers.pool_size"),
        ("[tiers]\nfull_radius = 40", "tiers.full_radius (40) must not exceed tiers.simplified_radius (30)"),
        ("[tiers]\nsimplified_radius = 4", "tiers.simplified_radius (4)"),
        ("[rocks]\ncount = 20000001", "20000000"),
        ("[rocks]\ncount = 2000000", "per square metre"),
        ("[world]\nsize = 8193", "8192"),
        ("[[rocks.placed]]\nradius = -2\nposition = [0, 1, 0]", "rocks.placed[0].radius"),
        ("seed = 1\nseed = 2", "duplicate"),
        ("[terrain]\nheightmap = \"C:\\Users\\map.png\"", "single quotes"),
        ("[terrain]\nheightmap = \"maps\\terrain.png\"", "backslashes"),
        ("[rocks]\nmeshes = [\"a.glb\", \"art\\rock.glb\"]", "backslashes"),
        ("[rocks]\ncount = 1.5", "a whole number"),
        ("[rocks]\ncount = 100.000", "write 100 or 100000"),
    ];
    for (text, words) in faults {
        Folder::new().write("my.toml", text).refuses("config --config my.toml", &["my.toml:2:", words]);
    }
}

#[test]
fn input_past_a_limit_or_unreadable_is_refused_with_its_cause() {
    let folder = Folder::new();
    let utf16: Vec<u8> = "\u{feff}seed = 2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.write("a.toml", utf16).refuses("config --config a.toml", &["a.toml", "UTF-8"]);
    folder.write("a.toml", vec![b'\n'; (16 << 20) + 1]).refuses("config --config a.toml", &["16 MiB"]);
    folder
        .write("a.toml", "[[observers]]\npath = [[0, 0]]\nspeed = 1\n".repeat(64))
        .refuses("config --config a.toml", &["64"]);
    folder.refuses("config --config missing.toml", &["missing.toml"]);
    folder.refuses("config --scene moon", &["moon", "avalanche"]);
    folder.refuses("simulate --set wind.strength=hard", &["--set wind.strength=hard", "a number"]);
}

#[test]
fn a_radius_that_outgrows_the_pool_gets_a_size_that_holds_it() {
    let folder = Folder::new();
    let warning = folder.expect(0, "config --set tiers.full_radius=28").1;
    let size = warning.trim().rsplit(' ').next().unwrap();
    let report =
        folder.simulate(&format!("--scene flat --ticks 300 --set tiers.full_radius=28 --set tiers.pool_size={size}"));
    assert!(report["denied"]["max"] == 0 && report["full"]["max"].as_u64() > Some(512), "{warning}{report}");
    assert_eq!(folder.expect(0, "config").1, "");
}

#[test]
fn the_manual_lists_every_key_and_no_other() {
    let manual = include_str!("../../docs/configuration.md");
    let rows = manual.lines().filter_map(|row| row.strip_prefix("| `")?.split_once('`'));
    let mut listed: Vec<String> = rows.map(|(key, _)| key.to_owned()).collect();
    let mut real = keys();
    listed.sort();
    real.sort();
    assert_eq!(listed, real);
}
