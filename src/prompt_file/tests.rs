//! Prompt files through the whole pipeline.
