use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    process::Stdio,
    time::Duration,
};

use rockfield::{
    app::{Backend, Input, Scene},
    config::Stack,
};

use crate::{Folder, SMALL};

#[path = "../spans/mod.rs"]
mod spans;

#[test]
fn every_stage_of_a_tick_has_its_span_in_order() {
    let config =
        Stack::new(None, &["world.size=80", "rocks.count=200", "gravity.mutual=true"]).unwrap().load().unwrap();
    let mut scene = Scene::build(config, Backend::Rapier, &|_| ()).unwrap();
    scene.tick(&Input::default()).unwrap();
    let stages = "move_observers before_physics before_physics/follow_supports before_physics/survey_level \
        before_physics/stream before_physics/follow_level \
        before_physics/follow_level/find_supports before_physics/regroup before_physics/apply_forces \
        before_physics/foresee_impacts before_physics/gather_bodies \
        before_physics/find_contacts before_physics/find_contacts/build_tree \
        before_physics/find_contacts/file_resting before_physics/find_contacts/broad_phase \
        before_physics/find_contacts/narrow_phase before_physics/find_contacts/ground_contacts \
        before_physics/claim_contacts before_physics/touch_level before_physics/solve_contacts \
        before_physics/solve_contacts/prepare before_physics/solve_contacts/substeps \
        before_physics/solve_contacts/store before_physics/list_impacts before_physics/hand_over \
        before_physics/show_rocks physics_step read_back simplified_step break_rocks \
        mutual_gravity update_grid settle step_far wake_nearby update_tiers update_grass raise_dust";
    let expected: Vec<_> =
        ["tick".to_owned()].into_iter().chain(stages.split(' ').map(|stage| format!("tick/{stage}"))).collect();
    let mut opened = spans::opened_by(|| scene.tick(&Input::default()).unwrap());
    // Which thread gets a batch is chance.
    opened.retain(|span| !span.ends_with("_batch"));
    assert_eq!(opened, expected);
}

#[test]
fn a_tracy_viewer_is_waited_for_welcomed_and_sent_data() {
    let folder = Folder::new();
    assert!(folder.expect(0, "--version").0.contains("Tracy 0.14, protocol 82"));
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = folder.command(&format!("simulate --wait-for-tracy --ticks 100000 {SMALL}"));
    let mut child = command.env("TRACY_PORT", address.port().to_string()).stderr(Stdio::null()).spawn().unwrap();

    let listen = || -> std::io::Result<Vec<u8>> {
        let attempts = (0..600).map(|_| std::thread::sleep(Duration::from_millis(50)));
        let mut viewer =
            attempts.filter_map(|()| TcpStream::connect(address).ok()).next().ok_or(std::io::ErrorKind::TimedOut)?;
        viewer.set_read_timeout(Some(Duration::from_secs(60)))?;
        viewer.write_all(&[&b"TracyPrf"[..], &82u32.to_le_bytes()].concat())?;
        // Far more than the welcome.
        let mut received = vec![0; 50_000];
        viewer.read_exact(&mut received).map(|()| received)
    };
    let received = listen();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(received.unwrap()[0], 1);
}
