//! The renderer, and the order of a frame.

use std::ops::Range;

use bytemuck::Zeroable;
use glam::{DVec3, UVec2, Vec2, Vec3Swizzles, Vec4};
use hecs::World;
use tracing::instrument;

use super::{
    FrameCounts, Gpu, GraphicsSettings, Measured, Pass, Puffs, View, Wall, WindSettings,
    constants::CAMERA_VIEW,
    cull::{Cull, Views},
    far_shadow::FarShadow,
    finish::{Canvas, Finish},
    grass::Grass,
    ground_maps::GroundMaps,
    instances::Instances,
    lighting::Lighting,
    measure::Measure,
    pipelines::{Output, Shader},
    rock_meshes::RockMeshes,
    rocks::Rocks,
    settings::Budget,
    shadows::Shadows,
    targets::{Targets, cleared, cleared_depth, kept},
    terrain::Terrain,
    uniforms::{Effect, Frame, Uniforms},
    view::Sides,
};
use crate::{Ground, Pose, Rock, Simulation};

/// The settings that a frame is drawn with.
#[derive(Clone, Copy)]
pub struct Look<'a> {
    pub graphics: &'a GraphicsSettings,
    pub wind: &'a WindSettings,
    pub grass: bool,
    /// Tint rocks by tier, and draw the radii.
    pub tiers: bool,
}

/// What a frame shows.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub world: &'a World,
    pub simulation: &'a Simulation,
    /// How far from the tick before the last to the last, from 0 to 1.
    pub blend: f32,
    /// The pose at `blend`, and the radius.
    pub player: Option<(Pose, f32)>,
    /// A renderer keeps those that it was made with.
    pub walls: &'a [Wall],
    pub puffs: &'a Puffs,
    /// The ground's lowest and highest y before any digging, which its colours follow.
    pub relief: (f32, f32),
}

pub struct Renderer {
    budget: Budget,
    /// What the positions on the GPU are measured from.
    origin: DVec3,
    ground_maps: GroundMaps,
    uniforms: Uniforms,
    lighting: Lighting,
    shadows: Shadows,
    far_shadow: Option<FarShadow>,
    instances: Instances,
    cull: Cull,
    rocks: Rocks,
    terrain: Option<Terrain>,
    grass: Option<Grass>,
    sky: wgpu::RenderPipeline,
    finish: Finish,
    targets: Targets,
    measure: Measure,
    counts: FrameCounts,
}

impl Renderer {
    /// It visits every rock. `format` is the target's, which is not sRGB. `progress` gets the share
    /// of the rocks that are sent.
    pub fn new(gpu: &Gpu, moment: Moment, look: Look, format: wgpu::TextureFormat, progress: &dyn Fn(f32)) -> Self {
        let budget @ Budget { samples, shadow_size, grass_density } = look.graphics.quality.budget();
        let environment = moment.simulation.environment();
        let ground = environment.ground.as_ref();
        let ground_maps = GroundMaps::new(gpu, ground);
        let uniforms = Uniforms::new(gpu, &ground_maps);
        let lighting = Lighting::new(gpu, shadow_size);
        let shadows = Shadows::new(gpu, shadow_size, ground.is_some());
        let groups @ [frame, light, _] = [&uniforms.bindings, &lighting.bindings, &shadows.cascades[0]];
        let instances = Instances::new(gpu, moment.world, moment.simulation, progress);
        let rocks = Rocks::new(gpu, &environment.shapes, moment.walls, groups, samples);
        let targets = Targets::new(gpu, UVec2::ONE, samples);
        Self {
            cull: Cull::new(gpu, frame, &instances, &rocks.meshes.draws, samples),
            terrain: ground.map(|ground| Terrain::new(gpu, ground, groups, samples)),
            grass: (look.grass && ground.is_some()).then(|| Grass::new(gpu, [frame, light], grass_density, samples)),
            sky: Shader::new(gpu, "sky", samples).render(Output::Scene, &[frame], &[], None),
            far_shadow: ground.map(|ground| FarShadow::new(gpu, ground, frame)),
            finish: Finish::new(gpu, [frame, light], &targets, format),
            measure: Measure::new(gpu),
            counts: FrameCounts::default(),
            budget,
            origin: moment.simulation.origin(),
            ground_maps,
            uniforms,
            lighting,
            shadows,
            instances,
            rocks,
            targets,
        }
    }

    /// Whether it can draw with these settings. Any change but the quality's needs no new renderer.
    pub fn suits(&self, graphics: &GraphicsSettings) -> bool {
        self.budget == graphics.quality.budget()
    }

    /// Instances, cells and the buffer of rocks to draw.
    pub fn rock_bytes(&self) -> u64 {
        self.instances.gpu_bytes() + self.cull.gpu_bytes()
    }

    /// Call it after every tick.
    pub fn follow(&mut self, world: &World, simulation: &Simulation) {
        for region in &simulation.report().dug {
            if let Some((far_shadow, ground)) = self.far_shadow.as_mut().zip(simulation.environment().ground.as_ref()) {
                self.ground_maps.disturb(ground, region);
                far_shadow.disturb(ground, region);
            }
            self.shadows.invalidate();
        }
        for &entity in &simulation.report().started {
            if self.instances.start(entity)
                && let (Ok(rock), Ok(pose)) =
                    (world.get::<&Rock>(entity), simulation.pose_between_ticks(world, entity, 0.0))
            {
                self.shadows.disturb(pose.position, rock.radius());
            }
        }
        for &entity in &simulation.report().despawned {
            if self.instances.despawn(entity) {
                self.shadows.invalidate();
            }
        }
        let report = simulation.report();
        report.unloaded.iter().for_each(|&entity| _ = self.instances.despawn(entity));
        if report.loaded.len() + report.unloaded.len() > 0
            && self.shadows.reaches(simulation.settings().streaming.radius)
        {
            self.shadows.invalidate();
        }
        // After the despawns, since a new rock may have a gone one's index.
        self.instances.follow(simulation.report());
    }

    /// Has the next frame draw the cached shadows, as a renderer's first does.
    pub fn forget_shadows(&mut self) {
        self.shadows.invalidate();
    }

    /// The oldest frame that the GPU has finished. Call it until it gives `None` after every frame.
    pub fn collect(&mut self, gpu: &Gpu, wait: bool) -> Option<Measured> {
        self.measure.collect(gpu, wait)
    }

    /// Encodes a frame. Add to it what you like, and hand it to [`Self::submit`].
    pub fn draw(
        &mut self,
        gpu: &Gpu,
        moment: Moment,
        look: Look,
        view: View,
        target: &wgpu::TextureView,
    ) -> wgpu::CommandEncoder {
        let size = UVec2::new(target.texture().width(), target.texture().height());
        if size != self.targets.size {
            self.targets = Targets::new(gpu, size, self.budget.samples);
        }
        self.follow_origin(gpu, moment.simulation, view);
        if !self.instances.has_room_for(moment.world) {
            self.instances = Instances::new(gpu, moment.world, moment.simulation, &|_| ());
            self.cull =
                Cull::new(gpu, &self.uniforms.bindings, &self.instances, &self.rocks.meshes.draws, self.budget.samples);
            self.shadows.invalidate();
        }
        let mut encoder = gpu.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("frame") });
        self.upload_instances(gpu, moment, look, view);
        self.follow_shapes(gpu, moment);
        let frame = self.describe(moment, look, view);
        let [cached @ .., lit] = self.cull(gpu, &mut encoder, moment, look, &frame);
        if look.graphics.shadows {
            self.shadows(&mut encoder, &cached);
        }
        self.opaque(&mut encoder, &lit, !frame.has(Effect::Occlusion));
        if frame.has(Effect::Occlusion) {
            self.occlusion(&mut encoder);
        }

        let Self { finish, measure, counts, targets, uniforms, lighting, .. } = self;
        let groups = [&uniforms.bindings, &lighting.bindings];
        let canvas = &mut Canvas { encoder: &mut encoder, measure, counts, targets, groups };
        if frame.has(Effect::AmbientOcclusion) {
            finish.ambient_occlusion(canvas);
        }
        finish.water(canvas);
        if look.graphics.dust && frame.time < moment.puffs.clear_at {
            finish.dust(gpu, canvas, moment.puffs);
        }
        finish.tone_map(canvas, target);
        encoder
    }

    #[instrument(skip_all)]
    pub fn submit(&mut self, gpu: &Gpu, encoder: wgpu::CommandEncoder) {
        self.measure.submit(
            gpu,
            encoder,
            self.counts,
            &self.cull.counters,
            self.grass.as_ref().map(|grass| &grass.draws),
        );
    }

    fn follow_origin(&mut self, gpu: &Gpu, simulation: &Simulation, view: View) {
        let offset = std::mem::replace(&mut self.origin, simulation.origin()) - simulation.origin();
        if offset != DVec3::ZERO {
            self.instances.shift(gpu, offset.as_vec3());
            self.shadows.invalidate();
        }
        if simulation.environment().ground.as_ref().is_some_and(Ground::is_streamed) {
            self.far_shadow.iter_mut().for_each(|shadow| shadow.follow(view.eye.xz(), offset != DVec3::ZERO));
        }
    }

    /// Sends the meshes of the shapes that were added, and of the pieces that have appeared.
    fn follow_shapes(&mut self, gpu: &Gpu, moment: Moment) {
        let (shapes, Instances { pieces, new_pieces, .. }) =
            (&moment.simulation.environment().shapes, &mut self.instances);
        if !self.rocks.meshes.has_all_of(shapes) {
            self.rocks.meshes = RockMeshes::new(gpu, shapes, moment.walls);
            gpu.write(&self.cull.draws, &self.rocks.meshes.draws);
            *new_pieces = pieces.iter().copied().collect();
        }
        new_pieces.drain(..).for_each(|id| self.rocks.meshes.add_piece(gpu, shapes, id));
    }

    #[instrument(skip_all)]
    fn upload_instances(&mut self, gpu: &Gpu, moment: Moment, look: Look, view: View) {
        // Metres ahead of the eye, where most of what it sees is.
        const SHADOW_LEAD: f32 = 8.0;
        let ahead = view.eye + view.forward * SHADOW_LEAD;
        let centre = if self.terrain.is_some() { moment.simulation.ground_point(ahead.x, ahead.z) } else { ahead };
        let redraw = self.shadows.update(view.eye, centre, moment.player.map(|(pose, _)| pose.position));
        if redraw {
            self.instances.recache(moment.world);
        }
        if !look.graphics.shadows {
            self.shadows.invalidate();
        }
        let uploaded_bytes = self.instances.gather(gpu, moment.world, moment.simulation, moment.blend, look.tiers)
            + self.ground_maps.send(gpu, moment.simulation.environment().ground.as_ref(), view.eye.xz());
        self.counts =
            FrameCounts { uploaded_bytes, shadows_redrawn: redraw && look.graphics.shadows, ..FrameCounts::default() };
        self.rocks.prepare(gpu, moment.player, self.origin.as_vec3());
    }

    /// Returns the terrain's patches for the two cached cascades and the camera.
    #[instrument(skip_all)]
    fn cull(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        moment: Moment,
        look: Look,
        frame: &Frame,
    ) -> [Range<u32>; 3] {
        self.uniforms.write(gpu, frame, look.wind);
        let ([near, far], camera) = (frame.shadow_projections.map(Sides::of), Sides::of(frame.view_projection));
        let redraw = self.counts.shadows_redrawn;
        let views = Views {
            sides: [near, far, near, far, camera],
            live_zone: self.shadows.live_zone(frame.eye),
            mesh_reach: self.rocks.meshes.reach,
            lod_pixels: look.graphics.lod_pixels.into(),
            wanted: u32::from(redraw) * 0b11 + u32::from(look.graphics.shadows) * 0b1100 + (1 << CAMERA_VIEW),
            kinds: self.rocks.meshes.kinds as u32,
            padding: [0; 3],
        };
        self.cull.prepare(gpu, encoder, &views);
        self.grass.iter_mut().for_each(|grass| grass.prepare(gpu, moment.world, frame.eye, camera));

        let mut pass = self.measure.compute_pass(encoder, Pass::Cull);
        self.instances.encode(gpu, &mut pass);
        pass.set_bind_group(0, &self.uniforms.bindings.group, &[]);
        self.cull.encode(&mut pass);
        let views = [redraw.then_some(&near), redraw.then_some(&far), Some(&camera)];
        self.terrain.as_mut().map(|terrain| terrain.prepare(gpu, frame, views)).unwrap_or_default()
    }

    #[instrument(skip_all)]
    fn shadows(&mut self, encoder: &mut wgpu::CommandEncoder, patches: &[Range<u32>; 2]) {
        if let Some(far_shadow) = self.far_shadow.as_mut().filter(|far_shadow| far_shadow.is_stale()) {
            let map = &self.lighting.far_shadow;
            let mut pass = self.measure.render_pass(encoder, (Pass::CachedShadows, false), Some(kept(map)), None);
            pass.set_bind_group(0, &self.uniforms.bindings.group, &[]);
            far_shadow.draw(&mut pass, map.texture().width(), &mut self.counts);
        }
        for view in if self.counts.shadows_redrawn { 0 } else { 2 }..CAMERA_VIEW {
            let (cascade, live) = (view % 2, view >= 2);
            let timed = (if live { Pass::LiveShadows } else { Pass::CachedShadows }, cascade == 1);
            let mut pass =
                self.measure.render_pass(encoder, timed, None, Some(cleared_depth(&self.lighting.layers[view], 1.0)));
            pass.set_bind_group(0, &self.uniforms.bindings.group, &[]);
            pass.set_bind_group(1, &self.shadows.cascades[cascade].group, &[]);
            self.rocks.draw_shadows(&mut pass, &self.cull, view, &mut self.counts);
            if live {
                self.rocks.draw_player(&mut pass, &mut self.counts);
            } else {
                self.rocks.draw_walls(&mut pass, &mut self.counts);
                if let Some(terrain) = &self.terrain {
                    terrain.draw_shadow(&mut pass, &patches[cascade], &mut self.counts);
                }
            }
        }
    }

    #[instrument(skip_all)]
    fn opaque(&mut self, encoder: &mut wgpu::CommandEncoder, patches: &Range<u32>, is_last: bool) {
        let (frame, lighting) = (&self.uniforms.bindings.group, &self.lighting.bindings.group);
        if self.terrain.is_some() {
            let mut pass =
                self.measure.render_pass(encoder, (Pass::Contact, true), Some(cleared(&self.lighting.contact)), None);
            pass.set_bind_group(0, frame, &[]);
            self.rocks.draw_contacts(&mut pass, &self.cull, &mut self.counts);
        }
        if let Some(grass) = &self.grass {
            let mut pass = self.measure.compute_pass(encoder, Pass::GrowGrass);
            pass.set_bind_group(0, frame, &[]);
            pass.set_bind_group(1, lighting, &[]);
            grass.grow(&mut pass);
        }
        // Cheapest pixels first: grass hides much of the rocks, and both hide most of the ground.
        let (colour, depth) = self.targets.scene(true, is_last);
        let mut pass = self.measure.render_pass(encoder, (Pass::Opaque, true), Some(colour), Some(depth));
        pass.set_bind_group(0, frame, &[]);
        pass.set_bind_group(1, lighting, &[]);
        self.grass.iter().for_each(|grass| grass.draw(&mut pass, &mut self.counts));
        self.rocks.draw_lit(&mut pass, &self.cull, &mut self.counts);
        self.terrain.iter().for_each(|terrain| terrain.draw_lit(&mut pass, patches, &mut self.counts));
        pass.set_pipeline(&self.sky);
        pass.draw(0..3, 0..1);
        self.counts.add_draw(1);
    }

    /// Draws the rocks that have come out of hiding.
    #[instrument(skip_all)]
    fn occlusion(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let (frame, lighting) = (&self.uniforms.bindings.group, &self.lighting.bindings.group);
        if let Some(pyramid) = &self.targets.pyramid {
            let mut pass = self.measure.compute_pass(encoder, Pass::Occlusion);
            pass.set_bind_group(0, frame, &[]);
            self.cull.encode_late(&mut pass, &self.targets, pyramid);
        }
        let (colour, depth) = self.targets.scene(false, true);
        let mut pass = self.measure.render_pass(encoder, (Pass::LateRocks, true), Some(colour), Some(depth));
        pass.set_bind_group(0, frame, &[]);
        pass.set_bind_group(1, lighting, &[]);
        self.rocks.draw_late(&mut pass, &self.cull, &mut self.counts);
    }

    fn describe(&self, moment: Moment, look: Look, view: View) -> Frame {
        // Metres: far under any ground.
        const NO_WATER: f32 = -1e7;
        // Metres.
        const HORIZON: f32 = 14_000.0;
        let (Moment { world, simulation, blend, .. }, graphics) = (moment, look.graphics);
        let (settings, ground, size) =
            (simulation.settings(), simulation.environment().ground.as_ref(), self.targets.size);
        let (right, up) = view.axes(size);
        let effects = [
            (Effect::Occlusion, graphics.occlusion && self.targets.pyramid.is_some()),
            (Effect::AmbientOcclusion, graphics.ambient_occlusion),
            (Effect::Reflections, graphics.reflections),
            (Effect::Horizon, graphics.horizon),
            (Effect::Streamed, ground.is_some_and(Ground::is_streamed)),
        ];
        let mut frame = Frame {
            view_projection: view.projection(size),
            shadow_projections: self.shadows.projections(view.eye),
            eye: view.eye,
            time: ((simulation.ticks() as f64 - 1.0 + f64::from(blend)) / f64::from(settings.tick_rate)) as f32,
            forward: view.forward,
            focal_length: size.y as f32 / 2.0 / up.length(),
            right,
            view_distance: look.graphics.view_distance,
            up,
            min_rock_pixels: look.graphics.min_rock_pixels,
            ground_size: ground.map_or(0.0, |ground| ground.size()),
            ground_cell: ground.map_or(1.0, |ground| ground.size() / (ground.points() - 1) as f32),
            water_level: settings.water_level.unwrap_or(NO_WATER),
            altitude: (view.eye - simulation.ground_point(view.eye.x, view.eye.z)).y.max(0.0),
            viewport: size.as_vec2(),
            contact_centre: self.lighting.contact_centre(&view),
            shadow_texels: if look.graphics.shadows { self.shadows.texels } else { Vec2::ZERO },
            tier_radii: Vec2::new(settings.tiers.full_radius, settings.tiers.simplified_radius),
            grass_density: if self.grass.is_some() { self.budget.grass_density } else { 0.0 },
            in_space: ground.is_none().into(),
            effects: effects.into_iter().filter(|&(_, is_on)| is_on).map(|(effect, _)| effect as u32).sum(),
            ground_span: ground.map_or(Vec2::ZERO, |ground| ground.span().into()),
            relief: moment.relief.into(),
            horizon: HORIZON + ground.filter(|ground| !ground.is_streamed()).map_or(0.0, Ground::size) * 3.0,
            origin: self.origin.xz().as_ivec2(),
            far_shadow: self.far_shadow.as_ref().map_or(Vec4::ZERO, FarShadow::square),
            ..Frame::zeroed()
        };
        if look.tiers {
            frame.show_tiers(world);
        }
        if graphics.dust {
            frame.show_events(moment.puffs);
        }
        frame
    }
}
