#![no_main]

use meltpool_io::events::Format;

libfuzzer_sys::fuzz_target!(|data: &[u8]| meltpool_fuzz::read_events(&[Format::Evt2], data));
