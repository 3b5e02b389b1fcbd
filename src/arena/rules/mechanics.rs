//! Mechanics in the public tables that the arena does not model.

use serde_json::Value;

use super::files::Files;

/// Each mechanic, and a field that is set in rows that use it.
const UNMODELLED: &[(&str, &str)] = &[
    ("abilities", "ability"),
    ("area effects", "spawn_area_object"),
    ("attack speed changes", "hit_speed_multiplier"),
    ("buffs on hit", "buff_on_damage"),
    ("chained hits", "chained_hit_count"),
    ("charging", "charge_range"),
    ("damage over time", "damage_per_second"),
    ("dashes", "dash_damage"),
    ("death damage", "death_damage"),
    ("healing", "heal_per_second"),
    ("hiding", "hide_time_ms"),
    ("hooks", "special_range"),
    ("hovering", "hovering"),
    ("kamikaze", "kamikaze"),
    ("minimum range", "minimum_range"),
    ("morphing", "morph_character"),
    ("multiple projectiles", "multiple_projectiles"),
    ("multiple targets", "multiple_targets"),
    ("pauses in walking", "stop_movement_after_ms"),
    ("piercing shots", "projectile_range"),
    ("ramping damage", "variable_damage2"),
    ("recoil", "attack_push_back"),
    ("reduced tower damage", "crown_tower_damage_percent"),
    ("reflected damage", "reflected_attack_damage"),
    ("riders", "spawn_attach"),
    ("shields", "shield_hitpoints"),
    ("spawn limits", "spawn_limit"),
    ("troop-only targeting", "target_only_troops"),
    ("tunnelling", "spawn_pathfind_speed"),
];

/// One note that lists those which the tables use.
pub(super) fn ignored(files: &Files) -> Option<String> {
    let tables = [&files.characters, &files.buildings, &files.projectiles, &files.buffs];
    let rows = || tables.iter().filter_map(|file| file.content.as_array()).flatten();
    let is_set = |value: &Value| !(value.is_null() || value == 0 || value == false || value == "");
    let used = UNMODELLED.iter().filter(|(_, field)| rows().any(|row| is_set(&row[field])));
    let names: Vec<_> = used.map(|&(name, _)| name).collect();
    (!names.is_empty()).then(|| format!("ignored, since the arena does not model them: {}", names.join(", ")))
}
