//! The rig's own axes, whatever the engine's are: x and y are the plan, as seen from above, and z is height.

mod aabb2;
mod vec2;

pub(crate) use aabb2::Aabb2;
pub(crate) use parry3d_f64::math::Vector as Vec3;
pub(crate) use vec2::Vec2;

/// The nearest multiple of `grain`. Dividing by its inverse gives 0.3, not 0.30000000000000004.
pub(crate) fn snap(value: f64, grain: f64) -> f64 {
    let parts = grain.recip().round();
    0.0 + if grain < 1.0 { (value * parts).round() / parts } else { (value / grain).round() * grain }
}
