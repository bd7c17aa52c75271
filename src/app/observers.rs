//! A scene's observers: the player, the scripted ones and the camera.

use glam::{Vec3, Vec3Swizzles};
use hecs::{Entity, World};

use super::script::Route;
use crate::{Observer, Simulation, config::Config};

pub struct Observers {
    player: Option<Entity>,
    walkers: Vec<(Entity, Route)>,
    /// In a streamed world the camera is always an observer, so that what it sees is loaded.
    camera: Option<Entity>,
    /// Otherwise it promotes no rock.
    camera_promotes: bool,
}

impl Observers {
    /// They observe once they are [placed](Self::place).
    pub(super) fn new(world: &mut World, config: &Config) -> Self {
        Self {
            player: config.player.enabled.then(|| world.spawn(())),
            walkers: config.observers.iter().map(|walk| (world.spawn(()), Route::new(walk))).collect(),
            camera: (config.camera.observes || config.world.streamed).then(|| world.spawn(())),
            camera_promotes: config.camera.observes,
        }
    }

    /// Those that promote rocks: the player first, then the scripted ones, then the camera.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        let camera = self.camera.filter(|_| self.camera_promotes);
        self.player.into_iter().chain(self.walkers.iter().map(|&(entity, _)| entity)).chain(camera)
    }

    /// Whether a scene that nobody looks at needs its camera placed all the same.
    pub(super) fn needs_camera(&self) -> bool {
        self.camera_promotes || self.entities().next().is_none()
    }

    /// With no `eye`, the camera stays as it is. A camera that flies too far from the others for one origin leaves
    /// the player behind, and gives way to the scripted observers.
    pub(super) fn place(
        &self,
        world: &mut World,
        simulation: &Simulation,
        time: f64,
        player: Option<Vec3>,
        eye: Option<Vec3>,
    ) {
        let eye =
            eye.or_else(|| Some(world.get::<&Observer>(self.camera?).ok()?.position)).filter(|_| self.camera.is_some());
        let fits =
            |place: Vec3| eye.is_none_or(|eye| (eye - place).xz().abs().max_element() < simulation.widest_spread());
        let mut camera_fits = self.walkers.is_empty() || player.is_none_or(fits);
        for (entity, route) in &self.walkers {
            let place = (route.position(time) - simulation.origin().xz()).as_vec2();
            let place = simulation.ground_point(place.x, place.y);
            camera_fits &= fits(place);
            observe(world, Some(*entity), Some(Observer::at(place)));
        }
        observe(
            world,
            self.player,
            player.filter(|&player| !self.walkers.is_empty() || fits(player)).map(Observer::at),
        );
        let camera = eye.filter(|_| camera_fits).map(Observer::at);
        observe(
            world,
            self.camera,
            camera.map(|camera| if self.camera_promotes { camera } else { camera.with_radii(0.0, 0.0) }),
        );
    }
}

fn observe(world: &mut World, entity: Option<Entity>, observer: Option<Observer>) {
    let Some(entity) = entity else { return };
    match (world.query_one_mut::<&mut Observer>(entity), observer) {
        (Ok(old), Some(new)) => *old = new,
        (Ok(_), None) => _ = world.remove_one::<Observer>(entity),
        (Err(_), Some(new)) => _ = world.insert_one(entity, new),
        (Err(_), None) => {}
    }
}
