//! Turns a map or a tileset in Tiled's JSON format into its XML format, which is the only one that the crate `tiled` reads.

use itertools::Itertools;
use minijinja::HtmlEscape;
use serde_json::Value;

pub(super) fn to_xml(root: &Value) -> String {
    element(if root["layers"].is_array() { "map" } else { "tileset" }, root)
}

fn text(value: &Value) -> String {
    match (value.as_str(), value.as_f64()) {
        (Some(text), _) => HtmlEscape(text).to_string(),
        // This writes 5.0 as 5.
        (_, Some(number)) => number.to_string(),
        _ => String::new(),
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Most fields have the same name in both formats.
fn element(tag: &str, value: &Value) -> String {
    let mut attributes = String::new();
    for (key, field) in value.as_object().into_iter().flatten() {
        let is_plain = !matches!(field, Value::Array(_) | Value::Object(_) | Value::Null) && key != "data";
        if is_plain && key.chars().all(|letter| letter.is_ascii_lowercase()) {
            let flag = field.as_bool().filter(|_| tag != "property").map(|flag| u8::from(flag).to_string());
            attributes += &format!(
                " {key}=\"{}\"",
                flag.or(field.as_bool().map(|flag| flag.to_string())).unwrap_or_else(|| text(field))
            );
        }
    }
    match children(tag, value) {
        // The crate takes an end tag after a tileset's reference for the end of the map.
        children if children.is_empty() => format!("<{tag}{attributes}/>"),
        children => format!("<{tag}{attributes}>{children}</{tag}>"),
    }
}

fn children(tag: &str, value: &Value) -> String {
    let properties = items(&value["properties"]).filter(|property| property["type"] == "bool");
    let mut xml = properties.map(|property| element("property", property)).join("");
    if !xml.is_empty() {
        xml = format!("<properties>{xml}</properties>");
    }
    for (key, tag) in [("tilesets", "tileset"), ("tiles", "tile"), ("objects", "object")] {
        xml.extend(items(&value[key]).map(|item| element(tag, item)));
    }
    for layer in items(&value["layers"]).chain(value.get("objectgroup")) {
        match layer["type"].as_str() {
            Some("tilelayer") => xml += &element("layer", layer),
            Some(tag @ ("objectgroup" | "group")) => xml += &element(tag, layer),
            _ => {}
        }
    }
    match tag {
        "tileset" | "tile" if value["image"].is_string() => {
            let [width, height] = ["imagewidth", "imageheight"].map(|key| text(&value[key]));
            xml + &format!("<image source=\"{}\" width=\"{width}\" height=\"{height}\"/>", text(&value["image"]))
        }
        "layer" => {
            let encoding = value.get("encoding").map_or("csv".into(), text);
            let compression = value.get("compression").map(text).filter(|method| !method.is_empty());
            let compression = compression.map_or(String::new(), |method| format!(" compression=\"{method}\""));
            let chunks = items(&value["chunks"]).map(|chunk| element("chunk", chunk)).join("");
            xml + &format!("<data encoding=\"{encoding}\"{compression}>{}{chunks}</data>", tile_data(value))
        }
        "chunk" => tile_data(value),
        "object" => xml + &object_shape(value),
        _ => xml,
    }
}

fn tile_data(value: &Value) -> String {
    if value["data"].is_string() {
        value["data"].as_str().unwrap_or_default().replace(['<', '&'], "")
    } else {
        items(&value["data"]).map(text).join(",")
    }
}

fn object_shape(object: &Value) -> String {
    let flags = ["ellipse", "capsule", "point"].into_iter().filter(|&shape| object[shape] == true);
    let lines = ["polygon", "polyline"].into_iter().filter(|&shape| object[shape].is_array()).map(|shape| {
        let mut points = items(&object[shape]).map(|point| format!("{},{}", text(&point["x"]), text(&point["y"])));
        format!("<{shape} points=\"{}\"/>", points.join(" "))
    });
    let label = object.get("text").map(|_| "<point/>".into());
    flags.map(|shape| format!("<{shape}/>")).chain(lines).chain(label).collect()
}
