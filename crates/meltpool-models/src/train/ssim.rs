//! Structural similarity, with a gradient.

use burn::tensor::{Device, Tensor, TensorData};

const WINDOW: usize = 11;
const SIGMA: f32 = 1.5;

/// The mean SSIM of `[batch, channels, rows, columns]` images with a range of 1, over every whole
/// 11×11 Gaussian window. The window shrinks to fit a smaller image. As a loss, take one minus it.
pub(crate) fn ssim(a: Tensor<4>, b: Tensor<4>) -> Tensor<1> {
    let [batch, channels, rows, columns] = a.dims();
    let (down, across) = (windows(rows, &a.device()), windows(columns, &a.device()));
    let (images, wide) = (batch * channels, across.dims()[1]);
    // Two matrix products cost far less than a one-channel convolution and its gradient.
    let blur = |image: Tensor<4>| {
        let image = image.reshape([images * rows, columns]).matmul(across.clone());
        let image = image.reshape([images, rows, wide]).swap_dims(1, 2);
        image.reshape([images * wide, rows]).matmul(down.clone())
    };
    let (mean_a, mean_b) = (blur(a.clone()), blur(b.clone()));
    let product = mean_a.clone() * mean_b.clone();
    let squares = mean_a.square() + mean_b.square();
    let covariance = blur(a.clone() * b.clone()) - product.clone();
    let variances = blur(a.square() + b.square()) - squares.clone();
    let (c1, c2) = (0.01f32.powi(2), 0.03f32.powi(2));
    let map = (product * 2.0 + c1) * (covariance * 2.0 + c2) / ((squares + c1) * (variances + c2));
    map.mean()
}

/// A `[length, positions]` matrix with one Gaussian window in each column.
fn windows(length: usize, device: &Device) -> Tensor<2> {
    let size = WINDOW.min(length);
    let bell = |tap: usize| (-0.5 * ((tap as f32 - (size - 1) as f32 / 2.0) / SIGMA).powi(2)).exp();
    let total: f32 = (0..size).map(bell).sum();
    let positions = length - size + 1;
    let mut matrix = vec![0.0; length * positions];
    for tap in 0..size {
        let weight = bell(tap) / total;
        (0..positions).for_each(|start| matrix[(start + tap) * positions + start] = weight);
    }
    Tensor::from_data(TensorData::new(matrix, [length, positions]), device)
}

#[cfg(test)]
mod tests {
    use meltpool_core::ndarray::Array2;

    use super::*;

    #[test]
    fn it_equals_the_metric() {
        let picture = |pace: f32| {
            Array2::from_shape_fn((17, 23), |(row, column)| {
                0.5 + 0.4 * (pace * (row * column) as f32).sin()
            })
        };
        let tensor = |picture: Array2<f32>| {
            let values = picture.into_iter().collect();
            Tensor::from_data(TensorData::new(values, [1, 1, 17, 23]), &Device::flex())
        };
        let expected =
            meltpool_metrics::ssim(picture(0.05).view(), picture(0.055).view(), 1.0).unwrap();
        let found: f32 = ssim(tensor(picture(0.05)), tensor(picture(0.055))).into_scalar();
        assert!(
            expected < 0.9 && (f64::from(found) - expected).abs() < 1e-4,
            "{found}, not {expected}"
        );
    }
}
