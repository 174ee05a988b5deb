use crate::reading::{assert_says, bytes, little, put};

#[test]
fn counts_go_through_the_kelvin_table_and_compression_is_refused() {
    let mut file = b"\xffIRB\0VARIOCAM".to_vec();
    for (at, value) in [(25, 64), (29, 1), (64, 1), (76, 96), (80, 1732_u32)] {
        put(&mut file, at, value.to_le_bytes());
    }
    put(&mut file, 96, little(&[2, 0, 2, 1]));
    (0..256_u16).for_each(|step| {
        put(&mut file, 156 + 4 * usize::from(step), (273.15 + 4.0 * f32::from(step)).to_le_bytes());
    });
    put(&mut file, 96 + 1728, little(&[0x0a40, 0xff80]));
    let values = bytes(&file).unwrap().values();
    assert!((values[0] - 41.0).abs() < 1e-3 && (values[1] - 1022.0).abs() < 1e-3, "{values:?}");
    assert_says(&bytes(&file[..file.len() - 1]).unwrap_err(), "cut short");
    put(&mut file, 98, [1]);
    assert_says(&bytes(file).unwrap_err(), "compression 1");
}
