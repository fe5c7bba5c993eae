pub struct Launch {
    pub selection: crate::store::Selection,
    pub config: crate::store::Config,
    pub state: Option<String>,
    pub config_sets_prompts_dir: bool,
}
pub fn run(_: Launch) -> Result<(), String> {
    Ok(())
}
