pub(crate) fn run(case: &[&str]) -> anyhow::Result<serde_json::Value> {
    anyhow::bail!("no case {case:?}")
}
