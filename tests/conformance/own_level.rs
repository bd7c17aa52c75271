//! A level that is not rapier's, through the public traits alone.

use rockfield::{
    BodyId, BodyState, Environment, Error, FullTierBackend, Gap, Ground, GroundRegion, Interference, LevelBackend,
    Mobility, NewBody, Pose, Probe, Reaction, RockState, Settings, Shape, Shapes, Simulation, Solid, Survey, Touch,
    Velocity, Visitor,
    glam::Vec3,
    hecs::{Entity, World},
};

const TRUCK: u64 = 1;
/// Metres: the height of the truck's slippery bed, and half its length.
const BED: f32 = 2.0;

/// An engine with one truck, that gives no rock a body.
#[derive(Default)]
struct Yard {
    x: f32,
    speed: f32,
}

impl LevelBackend for Yard {
    fn is_empty(&self) -> bool {
        false
    }

    fn survey(&mut self, survey: &mut Survey) {
        survey.changed.extend((self.speed != 0.0).then_some(TRUCK));
    }

    fn visitors(&self, _: &mut Vec<Visitor>) {}

    fn bodies(&self, _: &mut Vec<[Vec3; 2]>) {}

    fn visitor(&mut self, id: u64) -> Option<(Visitor, Mobility)> {
        let mut truck = Visitor::new(id, Vec3::X * self.x, 2.0 * BED, Velocity::linear(Vec3::X * self.speed), false);
        truck.is_parked = self.speed == 0.0;
        Some((truck, Mobility::NONE))
    }

    fn touch(&mut self, rocks: &[Probe], touches: &mut Vec<Touch>) {
        for (index, rock) in rocks.iter().enumerate() {
            let centre = rock.pose.position;
            if (centre.x - self.x).abs() < BED && centre.y > BED {
                let gap = Gap::new(centre.y - rock.radius - BED, Vec3::Y, centre.with_y(BED));
                touches.push(Touch::new(index, TRUCK, Some(TRUCK), gap, 0.0, 0.0));
            }
        }
    }

    fn watches(&self, _: &NewBody) -> bool {
        false
    }

    fn obstacles(&self) -> impl Fn(Vec3, f32) -> bool + Sync {
        |_, _| false
    }

    fn gap(&self, _: &Visitor, _: &Solid, _: f32) -> Option<Gap> {
        None
    }

    fn show(&mut self, _: &NewBody) {}
    fn hide(&mut self, _: Entity) {}
    fn resist(&mut self, _: u64, _: Reaction) {}
    fn begin_step(&mut self) {}
    fn end_step(&mut self) {}
}

impl FullTierBackend for Yard {
    fn check(&self, _: &Environment) -> Result<(), Error> {
        Ok(())
    }

    fn insert(&mut self, _: &NewBody) -> Option<BodyId> {
        None
    }

    fn state(&mut self, _: BodyId) -> Option<BodyState> {
        None
    }

    fn remove(&mut self, _: BodyId) {}
    fn drive(&mut self, _: BodyId, _: Velocity, _: f32) {}
    fn yield_contacts(&mut self, _: BodyId, _: bool) -> bool {
        false
    }
    fn press(&mut self, _: BodyId, _: Velocity) {}
    fn fix(&mut self, _: BodyId) {}
    fn place(&mut self, _: BodyId, _: Pose) {}
    fn interference(&mut self, _: &mut Vec<(Entity, Interference)>) {}
    fn reshape_ground(&mut self, _: &Ground, _: &GroundRegion) {}
    fn stream_ground(&mut self, _: &Ground, _: &[GroundRegion]) {}
    fn shift_origin(&mut self, _: Vec3) {}
    fn set_materials(&mut self, _: &Environment) {}
}

#[test]
fn a_rock_falls_when_another_engines_truck_drives_off_under_it() -> Result<(), Error> {
    let (mut world, mut yard) = (World::new(), Yard::default());
    let shapes = Shapes::new(vec![Shape::sphere()])?;
    let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), shapes)?;
    let rock = rocks.spawn(&mut world, RockState::new(Vec3::Y * 2.6, 0.5))?;
    for (speed, height) in [(0.0, BED + 0.5), (5.0, 0.5)] {
        yard.speed = speed;
        for _ in 0..200 {
            rocks.before_physics(&mut world, &mut yard)?;
            yard.x += speed / 60.0;
            rocks.after_physics(&mut world, &mut yard);
        }
        let state = RockState::of(&world, rock)?;
        assert!(state.velocity.is_none() && (state.pose.position.y - height).abs() < 0.01, "{state:?}");
    }
    Ok(())
}
