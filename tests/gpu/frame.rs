//! Culling, uploads and the counts of a frame.

use rockfield::{
    Blast, Pose, Rock,
    app::Scene,
    glam::{UVec2, Vec2, Vec3},
    render::Gpu,
};

use crate::{SIZE, Studio};

#[path = "../spans/mod.rs"]
mod spans;

/// The rocks whose spheres, grown by `slack` metres, are in view and large enough to draw.
fn in_view(studio: &Studio, slack: f32) -> u32 {
    let (view, graphics) = (studio.view, &studio.scene.config.graphics);
    let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| view.ray(corner * SIZE.as_vec2(), SIZE));
    let planes = [0, 1, 2, 3].map(|side| corners[side].cross(corners[(side + 1) % 4]).normalize());
    let focal_length = SIZE.y as f32 / 2.0 / (view.field_of_view / 2.0).tan();
    let is_drawn = |(rock, pose): &(&Rock, &Pose)| {
        let (offset, radius) = (pose.position - view.eye, rock.radius() + slack);
        planes.iter().all(|plane| plane.dot(offset) > -radius)
            && offset.length() - radius < graphics.view_distance
            && radius * focal_length / offset.length() > graphics.min_rock_pixels
    };
    studio.scene.world.query::<(&Rock, &Pose)>().iter().filter(is_drawn).count() as u32
}

#[test]
#[ignore = "needs a GPU"]
fn culling_agrees_with_a_plain_frustum_test_on_every_frame_of_a_fast_turn_and_after_a_blast() {
    let settings = [
        "world.size=300",
        "rocks.count=20000",
        "graphics.view_distance=120",
        "grass.enabled=false",
        "graphics.occlusion=false",
    ];
    let mut studio = Studio::new(None, &[&settings], SIZE);
    for turn in 0..10 {
        if turn == 5 {
            let blast = Blast::new(studio.view.eye + Vec3::X * 60.0, 50.0, 60.0);
            studio.scene.simulation.blast(&mut studio.scene.world, blast).unwrap();
            studio.run(100);
        }
        let heading = Vec2::from_angle(turn as f32 * 2.4);
        studio.view.forward = Vec3::new(heading.x, 0.3 - 0.15 * (turn % 5) as f32, heading.y).normalize();
        let (counts, expected) = (studio.draw(), in_view(&studio, -1e-4)..=in_view(&studio, 1e-4));
        assert!(expected.contains(&counts.rocks_drawn) && counts.rocks_drawn > 100, "{counts:?} for {expected:?}");
        assert!(counts.rocks_tested < 20_000, "no cell was culled");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn only_rocks_that_move_are_uploaded() {
    let mut studio = Studio::new(None, &[&["world.size=100", "rocks.count=2500", "player.enabled=false"]], SIZE);
    assert_eq!(studio.run(5).draw().uploaded_bytes, 0);
    let blast = Blast::new(studio.scene.simulation.ground_point(0.0, 0.0), 10.0, 5.0);
    let thrown = studio.scene.simulation.blast(&mut studio.scene.world, blast).unwrap();
    assert_eq!(studio.run(1).draw().uploaded_bytes, thrown * 36);
}

#[test]
#[ignore = "needs a GPU"]
fn the_rocks_drawn_follow_spawns_and_despawns_with_a_renderer_of_any_age() {
    let mut studio = Studio::new(None, &[&crate::EMPTY], SIZE).looking([0.0, 120.0, 1.0], [0.0; 3]);
    let mut rocks = Vec::new();
    // The last is more than a renderer has room for at first.
    for (despawned, spawned, is_rebuilt) in
        [(0, 50, true), (20, 0, false), (5, 9, false), (34, 0, false), (0, 17_000, false)]
    {
        let Scene { world, simulation, .. } = &mut studio.scene;
        rocks.drain(..despawned).for_each(|rock| simulation.despawn(world, rock).unwrap());
        let seat =
            |index: i32| simulation.seated((index % 140) as f32 * 0.6 - 42.0, (index / 140) as f32 * 0.6 - 42.0, 0.45);
        let new: Vec<_> = (0..spawned).map(|index| seat(index).unwrap()).collect();
        rocks.extend(simulation.spawn_all(world, &new).unwrap());
        studio.run(1);
        if is_rebuilt {
            studio.renderer = crate::renderer(&studio.gpu, &studio.scene);
        }
        assert_eq!(studio.draw().rocks_drawn as usize, rocks.len());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn an_adapter_is_found_by_the_name_that_is_printed() {
    let name = Gpu::headless("").unwrap().name();
    assert_eq!(Gpu::headless(&name.to_uppercase()).unwrap().name(), name);
}

#[test]
#[ignore = "needs a GPU"]
fn the_default_frame_is_within_its_budgets() {
    let mut studio = Studio::new(None, &[], UVec2::new(1920, 1080));
    for counts in [studio.draw(), studio.draw()] {
        assert!(counts.rocks_drawn >= 15_000 && counts.blades_drawn >= 170_000, "{counts:?}");
        assert!(counts.draw_calls <= 130 && counts.triangles < 3_000_000, "{counts:?}");
    }
    studio.scene.config.graphics.occlusion = false;
    assert_eq!(studio.draw().rock_draw_calls, 36);
    assert_eq!(Studio::new(Some("overview"), &[], SIZE).draw().rocks_drawn, 100_000);
}

#[test]
#[ignore = "needs a GPU"]
fn every_stage_of_a_frame_has_its_span_in_order() {
    let mut studio = Studio::new(None, &[&crate::EMPTY], SIZE);
    assert_eq!(
        spans::opened_by(|| _ = studio.draw()),
        [
            "upload_instances",
            "cull",
            "shadows",
            "opaque",
            "occlusion",
            "ambient_occlusion",
            "water",
            "tone_map",
            "submit"
        ]
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_rock_three_kilometres_out_looks_as_it_does_at_the_centre() {
    let [centre, far] = [0.0, 3000.0].map(|x| {
        let placed = format!("rocks.placed=[{{ position = [{x}, 0, 0], radius = 0.25 }}]");
        Studio::new(Some("space"), &[&[&placed]], SIZE).looking([x + 0.25, 0.25, 0.5], [x, 0.0, 0.0]).shoot()
    });
    assert!(crate::difference(&centre, &far) < 0.005, "{}", crate::difference(&centre, &far));
}

#[test]
#[ignore = "needs a GPU"]
fn screenshot_and_bench_report_what_they_drew() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rockfield"));
        command.args(arguments.split(' ')).args([
            "--size",
            "160x90",
            "--set",
            "world.size=80",
            "--set",
            "rocks.count=1500",
        ]);
        let output = command.current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let parse = |bytes: Vec<u8>| serde_json::from_slice::<serde_json::Value>(&bytes).unwrap();
    let shot = parse(run("screenshot --out a.png --tick 6 --eye -9,30,-9 --look-at 0,9,0 --json"));
    assert!(shot["rocks_drawn"].as_u64() > Some(0) && shot["adapter"].is_string(), "{shot}");
    assert_eq!(image::image_dimensions(folder.path().join("a.png")).unwrap(), (160, 90));

    let blast = "--set blasts=[{time=0,position=[0,5,0],radius=20,speed=9}]";
    run(&format!("screenshot --out film.png --tick 2 --frames 3 --every 20 {blast}"));
    run(&format!("screenshot --out still.png --tick 42 {blast}"));
    let open = |name: &str| image::open(folder.path().join(name)).unwrap().into_rgb8();
    assert!(crate::difference(&open("film-0001.png"), &open("still.png")) > 0.01);
    assert!(crate::difference(&open("film-0002.png"), &open("still.png")) < 0.001);

    run("bench --offscreen --warm-up 0.05 --seconds 0.1 --set graphics.quality=low");
    let bench = parse(std::fs::read(folder.path().join("benchmark.json")).unwrap());
    assert_eq!([&bench["frames"], &bench["rocks"]], [6, 1500]);
    for figure in ["/rocks_drawn/mean", "/cpu_ms/p50", "/stage_ms/physics_step/max", "/fps/low_1_percent"] {
        assert!(bench.pointer(figure).unwrap().as_f64() > Some(0.0), "{figure}");
    }
}
