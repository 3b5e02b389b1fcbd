//! Rapier's 3D character controller on a level in OBJ. `START` is where its feet begin.
//!
//! `LEVEL=level.obj START='0 1 0' cargo run --release --features rapier --example rapier_character -- explore`

mod character;

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};
use character::Character;
use jostle::{Action, Catalog, Frame, Point, Rect, Shape, Simulation, Source, State, Up, Verb, World};
use rapier3d::prelude::{ColliderBuilder, TriMeshFlags, Vector};

/// The bounds are this far from the level on every side.
const MARGIN: f32 = 4.0;

#[derive(Clone)]
struct Game {
    character: Character,
    level: String,
    bounds: Rect,
}

impl Game {
    fn load() -> Result<Self> {
        let level = env::var("LEVEL").context("LEVEL must name an OBJ file")?;
        let start = env::var("START").context("START must be three numbers")?;
        let start: Vec<f32> = start.split_whitespace().map(str::parse).collect::<Result<_, _>>().context("START")?;
        let start: [f32; 3] = start.try_into().ok().context("START must be three numbers")?;
        let options = tobj::LoadOptions { triangulate: true, ..Default::default() };
        let (mut colliders, mut low, mut high) = (Vec::new(), Vector::MAX, Vector::MIN);
        for model in tobj::load_obj(&level, &options).context(level.clone())?.0 {
            let vertex = |numbers: &[f64; 3]| Vector::from(numbers.map(|number| number as f32));
            let vertices: Vec<_> = model.mesh.positions.as_chunks().0.iter().map(vertex).collect();
            (low, high) = vertices.iter().fold((low, high), |(low, high), &own| (low.min(own), high.max(own)));
            let triangles = model.mesh.indices.as_chunks().0.to_vec();
            colliders.push(ColliderBuilder::trimesh_with_flags(vertices, triangles, TriMeshFlags::FIX_INTERNAL_EDGES)?);
        }
        let bounds = Rect::new((low - MARGIN).to_array().into(), (high + MARGIN).to_array().into());
        Ok(Self { character: Character::new(colliders, start.into()), level, bounds })
    }
}

impl Simulation for Game {
    fn world(&self) -> World {
        let mut world = World::new("rapier-character", self.bounds, &[Verb::Steer, Verb::Act]);
        world.up = Some(Up::Y);
        world.solids.push(Shape::File(self.level.clone().into()).into());
        world.kinds.insert("character".into(), Character::kind());
        world.actions.insert("jump".into(), [1.0, 1.0]);
        world.pathfinding = false;
        world
    }

    fn apply(&mut self, action: &Action) -> bool {
        match action {
            _ if action.body().is_none_or(|name| name != "hero") => return false,
            Action::Steer { toward, .. } => {
                self.character.input = Vector::new(toward.x as f32, 0.0, toward.z as f32).normalize_or_zero();
            }
            _ => self.character.wants_jump = true,
        }
        true
    }

    fn step(&mut self) {
        self.character.step();
    }

    fn show(&self, frame: &mut Frame) {
        let body = frame.body(0, "character", Point::from(self.character.feet.to_array()));
        body.name = Some("hero".into());
        body.state = Some(if self.character.input == Vector::ZERO { State::Holding } else { State::Moving });
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }
}

fn main() -> Result<ExitCode> {
    let game = Game::load()?;
    Ok(jostle::cli::main(&Catalog::default().with("rapier-character", Source::simulation(move || game.clone()))))
}
