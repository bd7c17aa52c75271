//! The entities and meshes that would be drawn.

use std::{collections::HashSet, time::Duration};

use super::*;

/// With a camera, and a view distance of 40 m.
fn game(field: RockField) -> (Game, Entity) {
    let mut app = app(field);
    app.add_plugins(AssetPlugin::default()).init_asset::<Mesh>().init_asset::<StandardMaterial>();
    app.world_mut().resource_mut::<RockLooks>().view_distance = 40.0;
    let camera = app.world_mut().spawn(Camera3d::default()).id();
    let mut game = Game::of(app);
    game.run(2);
    (game, camera)
}

type Drawn = (RockId, Transform, Handle<Mesh>, Handle<StandardMaterial>);

fn drawn(game: &mut Game) -> Vec<Drawn> {
    let mut query = game.0.world_mut().query::<(&RockId, &Transform, &Mesh3d, &MeshMaterial3d<StandardMaterial>)>();
    let all = query.iter(game.0.world());
    all.map(|(&rock, &transform, mesh, material)| (rock, transform, mesh.0.clone(), material.0.clone())).collect()
}

#[test]
fn the_rocks_in_view_are_drawn_once_where_they_are_with_shared_assets() {
    let (mut game, camera) = game(flat().with(Scatter::new(8000)));
    game.rocks(|rocks| rocks.blast(Blast::new(Vec3::X * 30.0, 15.0, 20.0)).unwrap());
    for _ in 0..120 {
        game.place(camera).translation.x += 0.5;
        game.run(1);
    }
    let gone = game.rocks(|rocks| rocks.within(Vec3::X * 60.0, 10.0)[0]);
    game.rocks(move |rocks| rocks.despawn(gone).unwrap());
    game.seat(60.0, 0.0, 0.1);
    game.run_to_rest();

    let (drawn, eye) = (drawn(&mut game), game.place(camera).translation);
    let ids: HashSet<_> = drawn.iter().map(|drawn| drawn.0).collect();
    assert_eq!(ids.len(), drawn.len());
    assert!(game.rocks(move |rocks| rocks.within(eye, 36.0)).iter().all(|rock| ids.contains(rock)));
    for (rock, transform, ..) in &drawn {
        assert!(transform.translation == game.position(*rock) && transform.translation.distance(eye) < 72.0);
    }
    let meshes: HashSet<_> = drawn.iter().map(|drawn| drawn.2.id()).collect();
    let materials: HashSet<_> = drawn.iter().map(|drawn| drawn.3.id()).collect();
    assert!(drawn.len() > 1000 && meshes.len() <= 32 && materials.len() < 100, "{} materials", materials.len());

    game.0.world_mut().remove_resource::<RockField>();
    game.run(1);
    assert_eq!(game.count::<With<Mesh3d>>(), 0);
}

#[test]
fn a_rock_is_coarser_from_afar_unless_its_shape_has_one_mesh_of_its_own() {
    let (mut game, camera) = game(flat());
    let rock = game.seat(1.0, 1.0, 0.15);
    let vertices_from = |game: &mut Game, x: f32| {
        game.place(camera).translation.x = x;
        game.run(2);
        let mesh = drawn(game)[0].2.clone();
        game.0.world().resource::<Assets<Mesh>>().get(&mesh).unwrap().count_vertices()
    };
    let [near, far, again] = [0.0, -35.0, 0.0].map(|x| vertices_from(&mut game, x));
    assert!(far * 4 < near && again == near, "{near}, {far}, {again}");

    let shape = game.rocks(move |rocks| rocks.state(rock).unwrap().shape.unwrap().shape);
    let world = game.0.world_mut();
    let mesh = world.resource_mut::<Assets<Mesh>>().add(Cuboid::default());
    let material = world.resource_mut::<Assets<StandardMaterial>>().add(Color::BLACK);
    world.resource_mut::<RockLooks>().shapes.insert(shape, ShapeLook::new(mesh, material.clone()));
    assert_eq!([0.0, -35.0].map(|x| vertices_from(&mut game, x)), [24, 24]);
    assert_eq!(drawn(&mut game)[0].3, material);
}

#[test]
fn a_rock_moves_in_every_frame_between_ticks() {
    let (mut game, _) = game(flat());
    game.rocks(|rocks| rocks.spawn(RockState::new(Vec3::Y * 10.0, 0.3).thrown(Vec3::X * 6.0)).unwrap());
    game.run(2);
    game.0.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(1.0 / 240.0)));
    for _ in 0..20 {
        let before = drawn(&mut game)[0].1.translation.x;
        game.run(1);
        let step = drawn(&mut game)[0].1.translation.x - before;
        assert!((step - 6.0 / 240.0).abs() < 1e-3, "{step}");
    }
}

#[test]
fn the_grounds_mesh_covers_the_world_and_follows_digging() {
    let (mut game, _) = game(RockField::new(Ground::hills(1000.0, 20.0, 1).unwrap()));
    let before = game.rocks(|rocks| rocks.ground_point(12.0, 12.0).y);
    // On the corner of four tiles.
    game.rocks(|rocks| rocks.dig(Crater::new(Vec2::splat(12.0), 8.0, 3.0)).unwrap());
    game.0.world_mut().resource_mut::<Messages<AssetEvent<Mesh>>>().clear();
    game.listen::<AssetEvent<Mesh>>();
    game.run(1);
    let added = game.heard::<AssetEvent<Mesh>>().into_iter().filter(|event| matches!(event, AssetEvent::Added { .. }));
    assert_eq!(added.count(), 4, "the renderer hears of the new tiles in the frame that loses the old");
    let ground = game.rocks(|rocks| rocks.ground().unwrap().clone());
    assert!(ground.height(12.0, 12.0) < before - 2.9);

    let mut tiles = game.0.world_mut().query_filtered::<&Mesh3d, With<RockGround>>();
    let meshes = game.0.world().resource::<Assets<Mesh>>();
    let (mut area, mut near) = (0.0, 0);
    for triangle in tiles.iter(game.0.world()).flat_map(|tile| meshes.get(tile).unwrap().triangles().unwrap()) {
        let [a, b, c] = triangle.vertices;
        let (from_above, middle) = ((b - a).cross(c - a).y / 2.0, (a + b + c) / 3.0);
        area += f64::from(from_above);
        if from_above > 0.0 && middle.xz().length() < 36.0 {
            assert!((middle.y - ground.height(middle.x, middle.z)).abs() < 1e-3, "at {middle}");
            near += 1;
        }
    }
    assert!((area - 1e6).abs() < 10.0 && near > 1500, "{area} square metres, {near} triangles near");
}

#[test]
fn a_streamed_world_is_drawn_whole_across_an_origin_shift_and_keeps_its_entities() {
    let (mut game, camera) = game(streamed());
    game.0.world_mut().entity_mut(camera).insert((RockObserver::default(), Transform::from_xyz(1020.0, 10.0, 0.0)));
    game.run(3);
    let near = |game: &mut Game| {
        let mut entities = game.0.world_mut().query::<(Entity, &RockId, &Transform)>();
        entities.iter(game.0.world()).map(|(entity, &rock, at)| (entity, rock, at.translation)).collect::<Vec<_>>()
    };
    let before: HashSet<_> = near(&mut game).into_iter().map(|drawn| drawn.0).collect();
    game.place(camera).translation.x = 1025.0;
    game.run(3);
    let (after, eye) = (near(&mut game), game.place(camera).translation);
    assert!(eye.x == 1.0 && after.len() > 500);
    assert!(after.iter().filter(|drawn| before.contains(&drawn.0)).count() * 10 > after.len() * 7);
    assert!(after.iter().all(|&(_, rock, at)| game.position(rock) == at));
    let ids: HashSet<_> = after.iter().map(|drawn| drawn.1).collect();
    assert!(game.rocks(move |rocks| rocks.within(eye, 36.0)).iter().all(|rock| ids.contains(rock)));

    let ground = game.rocks(|rocks| rocks.ground().unwrap().clone());
    let mut tiles = game.0.world_mut().query_filtered::<(&Mesh3d, &Transform), With<RockGround>>();
    let (meshes, mut area) = (game.0.world().resource::<Assets<Mesh>>(), 0.0);
    for (tile, place) in tiles.iter(game.0.world()) {
        for triangle in meshes.get(tile).unwrap().triangles().unwrap() {
            let [a, b, c] = triangle.vertices.map(|vertex| vertex + place.translation);
            let (from_above, middle) = ((b - a).cross(c - a).y / 2.0, (a + b + c) / 3.0);
            area += f64::from(from_above);
            if from_above > 0.0 && middle.xz().length() < 30.0 {
                assert!((middle.y - ground.height(middle.x, middle.z)).abs() < 1e-3, "at {middle}");
            }
        }
    }
    assert!((area / 8192.0_f64.powi(2) - 1.0).abs() < 1e-5, "{area} square metres");
}

#[test]
fn a_rock_of_an_added_shape_is_drawn_and_then_its_pieces_are() {
    let (mut game, _) = game(flat());
    game.listen::<RockBroken>();
    let rock = game.rocks(|rocks| {
        let shape =
            rockfield::Shape::cuboid(Vec3::ONE).unwrap().made_of(rockfield::Material::default().breaking_at(7.0));
        let mut block = RockState::new(Vec3::new(5.0, 4.0, 0.0), 1.0);
        block.shape = rocks.add_shape(shape).ok();
        rocks.spawn(block).unwrap()
    });
    game.run(2);
    assert_eq!(drawn(&mut game)[0].0, rock);
    game.run(60);

    let (broken, drawn) = (game.heard::<RockBroken>(), drawn(&mut game));
    let ids: HashSet<_> = drawn.iter().map(|drawn| drawn.0).collect();
    assert!(broken[0].rock == rock && ids == broken[0].pieces.iter().copied().collect());
    let meshes = game.0.world().resource::<Assets<Mesh>>();
    assert!(drawn.iter().all(|drawn| meshes.get(&drawn.2).unwrap().contains_attribute(Mesh::ATTRIBUTE_COLOR)));
    assert_eq!(drawn.iter().map(|drawn| drawn.2.id()).collect::<HashSet<_>>().len(), 8);
}
