//! The forms that edit a preset: an item's properties and rule, and the preset's settings, roles and scripts.

pub mod draw_rule;
pub mod model_pickers;
pub mod properties;
pub mod roles;
pub mod rules;
pub mod script_trial;
pub mod scripts;
pub mod settings;
