use rockfield::render::{Gpu, compose};
use wgpu::util::DeviceExt;

use crate::{EMPTY, SIZE, Studio, difference};

#[test]
#[ignore = "needs a GPU"]
fn grass_stands_still_in_still_air_and_moves_in_wind() {
    let [still, windy] = ["wind.strength=0", "wind.strength=1"].map(|wind| {
        let mut studio =
            Studio::new(None, &[&EMPTY, &["grass.enabled=true", wind]], SIZE).looking([0.0, 1.5, 2.0], [0.0; 3]);
        difference(&studio.shoot(), &studio.run(40).shoot())
    });
    assert!(still == 0.0 && windy > 0.1, "{still} and {windy}");
}

#[test]
#[ignore = "needs a GPU"]
fn the_player_leaves_a_trail_that_fades() {
    let settings =
        ["world.size=300", "grass.enabled=true", "player.enabled=true", "wind.strength=0", "graphics.shadows=false"];
    // The player passes under the camera at about tick 150.
    let mut studio = Studio::new(None, &[&EMPTY, &settings], SIZE).looking([20.7, 3.5, 21.0], [20.7, 0.0, 19.8]);
    let untouched = studio.shoot();
    let [trodden, fading, recovered] = [200, 130, 150].map(|ticks| difference(&untouched, &studio.run(ticks).shoot()));
    assert!(trodden > 0.1 && fading < trodden && recovered == 0.0, "{trodden}, {fading} and {recovered}");
}

/// Each thread follows one blade through the real wind, and gives its length and its tip's height.
const MEASURE: &str = "
import package::blade::{blade_point};
import package::wind::{wind_at};

@group(0) @binding(0) var<storage, read_write> results: array<vec2f>;

@compute @workgroup_size(256)
fn measure(@builtin(local_invocation_index) index: u32) {
    let push = wind_at(vec2f(f32(index) * 0.7, 3.0));
    let pressed = f32(index % 4u) / 3.0;
    var total = 0.0;
    for (var piece = 0.0; piece < 32.0; piece += 1.0) {
        total += distance(blade_point(push, pressed, piece / 32.0), blade_point(push, pressed, (piece + 1.0) / 32.0));
    }
    results[index] = vec2f(total, blade_point(push, 0.0, 1.0).y);
}";

#[test]
#[ignore = "needs a GPU"]
fn a_blade_keeps_its_length_in_the_strongest_wind_and_its_tip_sags() {
    let gpu = Gpu::headless("").unwrap();
    let device = &gpu.device;
    let source = wgpu::ShaderSource::Wgsl(compose(MEASURE, false).unwrap().into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let buffer = |values: &[f32], usage| {
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(values),
            usage,
        })
    };
    let results = buffer(&[0.0; 512], wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
    let wind = buffer(&[1.0, 0.0, 100.0, 100.0, 2.0, 0.0], wgpu::BufferUsages::UNIFORM);
    let readback = buffer(&[0.0; 512], wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let entries = [(0, &results), (1, &wind)]
        .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
    let layout = &pipeline.get_bind_group_layout(0);

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(
        0,
        &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries }),
        &[],
    );
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&results, 0, &readback, 0, None);
    gpu.queue.submit([encoder.finish()]);
    let (sender, mapped) = std::sync::mpsc::channel();
    readback.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap());
    gpu.finish();
    mapped.recv().unwrap().unwrap();
    for &[length, tip] in bytemuck::cast_slice::<u8, [f32; 2]>(&readback.get_mapped_range(..).unwrap()) {
        assert!((length - 1.0).abs() < 0.01 && tip < 0.6, "{length} long, with its tip at {tip}");
    }
}
