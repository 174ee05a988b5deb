use std::path::PathBuf;

/// Why the work failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Data or settings that cannot be used. The text names the cause and the mend.
    #[error("{0}")]
    Invalid(String),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file is something other than a model.
    #[error(
        "{} is not a meltpool model file, or its start is damaged; give a file that `meltpool train` wrote, or `simulated`",
        path.display()
    )]
    NotAModel {
        /// The file.
        path: PathBuf,
    },
    /// The file was a model, but has changed since it was written.
    #[error("{} is damaged: {cause}; copy it again, or train it again", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A later release wrote the file.
    #[error(
        "{} has format version {found}, and this release reads up to {supported}; use a newer meltpool",
        path.display()
    )]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// The file's version.
        found: u64,
        /// The newest version that this release reads.
        supported: u64,
    },
    /// The file holds a model for another job.
    #[error(
        "{} is the wrong kind of model: its kind is `{found}`, and this needs `{wanted}`",
        path.display()
    )]
    WrongKind {
        /// The file.
        path: PathBuf,
        /// The kind that it holds.
        found: String,
        /// The kind needed.
        wanted: &'static str,
    },
    /// A loss or a gradient became NaN or infinite.
    #[error(
        "{stage} stopped at step {step}: the loss or its gradient is NaN or infinite; check the data for extreme values, or try another seed"
    )]
    Diverged {
        /// The stage of training.
        stage: &'static str,
        /// The steps that it had taken.
        step: u64,
    },
    /// A value out of range.
    #[error(transparent)]
    Core(#[from] meltpool_core::Error),
}

impl Error {
    /// For `map_err`: names the file that an I/O error is about.
    pub(crate) fn at(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}
