/// Why the work failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {}
