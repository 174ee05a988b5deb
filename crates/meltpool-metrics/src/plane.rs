//! Checked images in double precision, and sums over their windows.

use meltpool_core::ndarray::{Array2, ArrayView2};

use crate::Error;

pub(crate) type Plane = Array2<f64>;

/// Checks that the images have one size, sides of at least `least`, and finite pixels.
pub(crate) fn planes<const N: usize>(
    images: [ArrayView2<'_, f32>; N],
    least: usize,
) -> Result<[Plane; N], Error> {
    let (rows, columns) = images[0].dim();
    if let Some(other) = images.iter().find(|image| image.dim() != (rows, columns)) {
        let (first, second) = ((rows, columns), other.dim());
        return Err(meltpool_core::Error::SizeMismatch { first, second }.into());
    }
    if rows.min(columns) < least {
        return Err(Error::TooSmall { rows, columns, least });
    }
    for image in images.iter().filter(|image| !image.fold(true, |all, v| all & v.is_finite())) {
        if let Some(((row, column), &value)) = image.indexed_iter().find(|(_, v)| !v.is_finite()) {
            return Err(Error::NotFinite { row, column, value });
        }
    }
    Ok(images.map(|image| image.as_standard_layout().mapv(f64::from)))
}

/// The side of the window of SSIM and its relatives.
pub(crate) const WINDOW: usize = 11;

/// A Gaussian of σ 1.5 that sums to 1.
pub(crate) fn gaussian() -> [f64; WINDOW] {
    let bell: [f64; WINDOW] = std::array::from_fn(|i| (-(i as f64 - 5.0).powi(2) / 4.5).exp());
    let sum: f64 = bell.iter().sum();
    bell.map(|tap| tap / sum)
}

/// The sum, weighted by `taps` along both axes, of each window that lies wholly inside `plane`.
pub(crate) fn window_sums(plane: &Plane, taps: &[f64; WINDOW]) -> Vec<f64> {
    let width = plane.ncols();
    let pixels = plane.as_slice().expect("planes are contiguous");
    let mut sums = Vec::with_capacity(pixels.len());
    let mut line = vec![0.0; width];
    for band in pixels.windows(WINDOW * width).step_by(width) {
        line.fill(0.0);
        for (row, tap) in band.chunks_exact(width).zip(taps) {
            line.iter_mut().zip(row).for_each(|(sum, pixel)| *sum += tap * pixel);
        }
        let across = |run: &[f64]| run.iter().zip(taps).map(|(v, tap)| v * tap).sum::<f64>();
        sums.extend(line.windows(WINDOW).map(across));
    }
    sums
}

/// The mean squared difference.
pub(crate) fn mean_square(a: &Plane, b: &Plane) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64
}
