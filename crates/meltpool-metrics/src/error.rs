/// Why a metric could not be computed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Images of different sizes.
    #[error(transparent)]
    Core(#[from] meltpool_core::Error),
    /// An image smaller than the metric's window.
    #[error("the image is {columns}×{rows} pixels, and this metric needs at least {least}×{least}")]
    TooSmall {
        /// The image's rows.
        rows: usize,
        /// The image's columns.
        columns: usize,
        /// The shortest side that the metric takes.
        least: usize,
    },
    /// A pixel without a value.
    #[error("the pixel in row {row}, column {column} is {value}; fill or crop it before scoring")]
    NotFinite {
        /// Its row.
        row: usize,
        /// Its column.
        column: usize,
        /// What it holds.
        value: f32,
    },
    /// A peak that no signal has.
    #[error("the peak is {0}; give the width of the pixels' range, such as 255")]
    Peak(f64),
}
