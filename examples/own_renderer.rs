//! Draws the rocks on a wgpu device of your own, sending only those that moved, and saves the last
//! frame. It uses none of the app: the `app` feature only brings in wgpu and image here.

use std::ops::Range;

use rockfield::{
    Appearance, Blast, Ground, Observer, Pose, RapierBodies, Rock, Scatter, Settings, Shapes, Simulation,
    glam::{
        Mat4, Vec3,
        camera::rh::{proj::directx::perspective, view::look_at_mat4},
    },
    hecs::{Entity, World},
    rapier3d::prelude::PhysicsWorld,
};
use wgpu::{BufferUsages, TextureFormat, TextureUsages, util::DeviceExt};

const SIDE: u32 = 512;
const SHADER: &str = "
struct Instance { to_clip: mat4x4f, rotation: vec4f, colour: vec4f }
@group(0) @binding(0) var<storage> instances: array<Instance>;
struct Point { @builtin(position) clip: vec4f, @location(0) colour: vec4f }

@vertex fn vertex(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) id: u32) -> Point {
    let rock = instances[id];
    let turned = normal + 2.0 * cross(rock.rotation.xyz, cross(rock.rotation.xyz, normal) + rock.rotation.w * normal);
    return Point(rock.to_clip * vec4f(position, 1.0), vec4f(rock.colour.rgb * (0.9 + 0.5 * turned.y), 1.0));
}
@fragment fn fragment(point: Point) -> @location(0) vec4f { return point.colour; }";

/// As the shader's `Instance`. The camera is fixed, so it is folded into the matrix.
fn instance(rock: &Rock, pose: &Pose, look: &Appearance, shapes: &Shapes) -> Vec<f32> {
    let camera = perspective(1.0, 1.0, 0.5, 200.0) * look_at_mat4(Vec3::new(0.0, 9.0, 22.0), Vec3::ZERO, Vec3::Y);
    let scale = shapes.hull(rock.shape()).squash() * rock.radius();
    let to_clip = camera * Mat4::from_scale_rotation_translation(scale, pose.rotation, pose.position);
    let colour = Vec3::from(look.colour.map(f32::from)).extend(255.0) / 255.0;
    [&to_clip.to_cols_array()[..], &pose.rotation.to_array(), &colour.to_array()].concat()
}

fn main() -> anyhow::Result<()> {
    let (mut world, mut physics, shapes) = (World::new(), PhysicsWorld::default(), Shapes::generate(1));
    let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(80.0)?), shapes.clone())?;
    rocks.scatter(&mut world, &Scatter::new(3000))?;
    let mut bodies = RapierBodies::new(&mut physics, rocks.environment())?;
    world.spawn((Observer::at(Vec3::ZERO),));

    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let buffer = |contents: &[u8], usage| {
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    };

    // Once: every rock's instance, at its id.
    let instances = buffer(&vec![0; 3000 * 96], BufferUsages::STORAGE | BufferUsages::COPY_DST);
    let send = |world: &World, entity: Entity| {
        if let Ok((rock, pose, look)) = world.query_one::<(&Rock, &Pose, &Appearance)>(entity).get() {
            queue.write_buffer(
                &instances,
                u64::from(rock.id()) * 96,
                bytemuck::cast_slice(&instance(rock, pose, look, &shapes)),
            );
        }
    };
    world.query::<Entity>().with::<&Rock>().iter().for_each(|entity| send(&world, entity));

    // Each tick: only what moved.
    rocks.blast(&mut world, Blast::new(Vec3::ZERO, 8.0, 12.0))?;
    for _ in 0..40 {
        rocks.before_physics(&mut world, &mut bodies.within(&mut physics))?;
        physics.step();
        rocks
            .after_physics(&mut world, &mut bodies.within(&mut physics))
            .moved
            .iter()
            .for_each(|&entity| send(&world, entity));
    }

    let texture = |format| {
        let (size, usage) = (
            wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        );
        let dimension = wgpu::TextureDimension::D2;
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension,
            format,
            usage,
            view_formats: &[],
        };
        device.create_texture(&descriptor).create_view(&Default::default())
    };
    let (colour, depth) = (texture(TextureFormat::Rgba8Unorm), texture(TextureFormat::Depth32Float));
    let pipeline = pipeline(&device);
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: instances.as_entire_binding() }];
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = begin_pass(&mut encoder, &colour, &depth);
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    for (index, shape) in (0..).zip(shapes.as_slice()) {
        let mesh = &shape.meshes()[1];
        let ids: Vec<u32> =
            world.query::<&Rock>().iter().filter(|rock| rock.shape().shape == index).map(Rock::id).collect();
        let streams: [&[u8]; 3] =
            [bytemuck::cast_slice(&mesh.positions), bytemuck::cast_slice(&mesh.normals), bytemuck::cast_slice(&ids)];
        (0..)
            .zip(streams)
            .for_each(|(slot, stream)| pass.set_vertex_buffer(slot, buffer(stream, BufferUsages::VERTEX).slice(..)));
        pass.set_index_buffer(
            buffer(bytemuck::cast_slice(&mesh.indices), BufferUsages::INDEX).slice(..),
            wgpu::IndexFormat::Uint32,
        );
        pass.draw_indexed(all(&mesh.indices), 0, all(&ids));
    }
    drop(pass);

    let pixels = buffer(&vec![0; (SIDE * SIDE * 4) as usize], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIDE * 4), ..Default::default() };
    encoder.copy_texture_to_buffer(
        colour.texture().as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &pixels, layout },
        colour.texture().size(),
    );
    queue.submit([encoder.finish()]);
    pixels.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let (pixels, path) = (pixels.get_mapped_range(..)?, std::env::temp_dir().join("rockfield-own-renderer.png"));
    anyhow::ensure!(pixels.iter().any(|&byte| byte > 0), "nothing was drawn");
    image::save_buffer(&path, &pixels, SIDE, SIDE, image::ColorType::Rgba8)?;
    println!("{} of 3000 rocks moved in the last tick; saved {}", rocks.report().moved.len(), path.display());
    Ok(())
}

fn all(items: &[u32]) -> Range<u32> {
    0..items.len() as u32
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(SHADER.into()),
    });
    let stream =
        |array_stride, step_mode, attributes| Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes });
    let buffers = &[
        stream(12, wgpu::VertexStepMode::Vertex, &wgpu::vertex_attr_array![0 => Float32x3]),
        stream(12, wgpu::VertexStepMode::Vertex, &wgpu::vertex_attr_array![1 => Float32x3]),
        stream(4, wgpu::VertexStepMode::Instance, &wgpu::vertex_attr_array![2 => Uint32]),
    ];
    let targets = &[Some(TextureFormat::Rgba8Unorm.into())];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: TextureFormat::Depth32Float,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colour: &wgpu::TextureView,
    depth: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: colour,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
