/// Why a frame could not be cleaned, or two cameras could not be registered.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A matrix that is no transform.
    #[error("the transform flattens the image or is not finite; check its matrix")]
    Singular,
    /// Point pairs that cannot fix a transform.
    #[error(
        "{given} point pairs do not fix the transform; give at least {needed} finite pairs, not all on one line"
    )]
    PointPairs {
        /// How many were given.
        given: usize,
        /// How many the mapping takes.
        needed: usize,
    },
    /// The cameras never saw a pool together.
    #[error(
        "no moment shows a whole pool to both cameras, so they cannot be registered; check the thresholds and frame rates, or give point pairs"
    )]
    NoCommonPool,
    /// Two frames that must have one size do not.
    #[error(transparent)]
    Size(#[from] meltpool_core::Error),
}
