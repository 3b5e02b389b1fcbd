//! The ground may be given as holes, as a floor in WKT or as a Tiled map, with regions, layers and a length of tick.

use serde_json::json;

use super::*;

impl Desk {
    /// Checks a body that stands at `at` for some ticks, in a world that has the fields of `more`.
    fn stand(&self, more: &Value, at: [f64; 2], (ticks, goal): (u32, Option<[f64; 2]>)) -> Said {
        let mut world =
            json!({"name": "level", "bounds": [0, 0, 64, 64], "kinds": {"hero": {"radius": 2, "speed": 1}}});
        world.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let frame = |tick| {
            format!("{}\n", json!({"tick": tick, "bodies": [{"id": 1, "kind": "hero", "at": at, "goal": goal}]}))
        };
        self.write(
            "maps/t.jsonl",
            format!("{}\n{}", json!({"world": world}), (0..ticks).map(frame).collect::<String>()),
        );
        self.jostle("check maps/t.jsonl")
    }

    #[track_caller]
    fn assert_ground(&self, more: &Value, open: &[[f64; 2]], solid: &[[f64; 2]]) {
        for (points, status, text) in [(open, 0, "0 violations"), (solid, 1, "clip-through")] {
            for &at in points {
                self.stand(more, at, (1, None)).is(status, text);
            }
        }
    }
}

#[test]
fn holes_are_open_and_all_but_the_floor_is_solid() {
    let desk = Desk::new();
    let yard = json!({"solids": [{"rect": [0, 0, 64, 64], "holes": [[[8, 8], [56, 8], [32, 56]]]}]});
    desk.assert_ground(&yard, &[[32.0, 20.0]], &[[8.0, 50.0]]);
    let floor = json!({"floor": "multipolygon (((0 0, 30 0, 30 30, 0 30, 0 0), (5 5, 9 5, 9 9, 5 9, 5 5)), ((40 40, 60 40, 60 60, 40 40)))"});
    desk.assert_ground(&floor, &[[20.0, 20.0], [55.0, 45.0]], &[[7.0, 7.0], [35.0, 35.0]]);
    desk.stand(&json!({"floor": "POLYGON ((0 0, 9"}), [1.0; 2], (1, None))
        .is(2, "t.jsonl: line 1: world.floor: it is not WKT");
}

#[test]
fn a_tiled_map_reads_the_same_as_xml_and_as_json() {
    let desk = Desk::new();
    desk.write(
        "maps/set.tsx",
        r#"<tileset name="set" tilewidth="16" tileheight="16" tilecount="2" columns="2">
        <image source="set.png" width="32" height="16"/>
        <tile id="1"><objectgroup><object id="1" x="0" y="0" width="8" height="16"/></objectgroup></tile></tileset>"#,
    );
    // The second tile of the ground is half solid, and flipped. Only the layer of walls is solid throughout.
    desk.write(
        "maps/a.tmx",
        r#"<map version="1.10" orientation="orthogonal" width="2" height="2" tilewidth="16" tileheight="16">
        <tileset firstgid="1" source="set.tsx"/>
        <layer id="1" name="Ground" width="2" height="2"><data encoding="csv">1,2147483650,1,1</data></layer>
        <layer id="2" name="Walls" width="2" height="2"><data encoding="csv">0,0,1,0</data></layer>
        <objectgroup id="3" name="Collision"><object id="1" x="40" y="40" width="10" height="10"><ellipse/></object>
        <object id="2" x="40" y="0" rotation="90"><polygon points="0,0 20,0 0,-20"/></object></objectgroup></map>"#,
    );
    let tiles = |name, data: Value| json!({"type": "tilelayer", "id": 1, "name": name, "width": 2, "height": 2, "data": data, "visible": true});
    let objects = json!([
        {"id": 1, "x": 40, "y": 40, "width": 10, "height": 10, "ellipse": true},
        {"id": 2, "x": 40, "y": 0, "rotation": 90, "polygon": [{"x": 0, "y": 0}, {"x": 20, "y": 0}, {"x": 0, "y": -20}]},
    ]);
    let mut walls = tiles("Walls", "AAAAAAAAAAABAAAAAAAAAA==".into());
    walls["encoding"] = "base64".into();
    let map = json!({
        "version": "1.10", "orientation": "orthogonal", "width": 2, "height": 2, "tilewidth": 16, "tileheight": 16, "infinite": false,
        "tilesets": [{"firstgid": 1, "source": "set.tsx"}],
        "layers": [tiles("Ground", json!([1, 2147483650_u32, 1, 1])), walls, {"type": "objectgroup", "id": 3, "name": "Collision", "objects": objects}],
    });
    desk.write("maps/a.tmj", format!("\u{feff}{map:#}"));
    for file in ["a.tmx", "a.tmj"] {
        let (open, solid) = (
            [[8.0, 8.0], [20.0, 8.0], [40.5, 40.5], [55.0, 15.0]],
            [[28.0, 8.0], [8.0, 24.0], [45.0, 45.0], [44.0, 4.0]],
        );
        desk.assert_ground(&json!({"solids": [{"file": file}]}), &open, &solid);
    }
    desk.stand(&json!({"solids": [{"file": "b.tmx"}]}), [1.0; 2], (1, None)).is(2, "world.solids[0]: b.tmx");
}

#[test]
fn layers_ignore_case_and_only_a_near_miss_is_refused() {
    let (desk, wall) = (Desk::new(), |layer| json!({"solids": [{"rect": [0, 0, 9, 9], "blocks": [layer]}]}));
    for (layer, status, text) in
        [("GROUND", 1, "clip-through"), ("water", 0, ""), ("groud", 2, "the nearest is `ground`")]
    {
        desk.stand(&wall(layer), [4.0; 2], (1, None)).is(status, text);
    }
}

#[test]
fn limits_of_time_keep_their_length_in_seconds() {
    for (ticks, status) in [(40, 0), (41, 1)] {
        Desk::new().stand(&json!({"tick_seconds": 0.25}), [4.0; 2], (ticks, Some([60.0; 2]))).is(status, "stuck");
    }
}

#[test]
fn a_body_may_never_be_in_one_region_and_is_not_judged_after_another() {
    let region = |expect| json!({"regions": {"cellar": {"rect": [0, 0, 9, 9], "expect": expect}}});
    let desk = Desk::new();
    desk.stand(&region("never"), [4.0; 2], (1, None)).is(1, "is in `cellar`");
    desk.stand(&region("fatal"), [4.0; 2], (210, Some([60.0; 2]))).is(0, "0 violations");
}
