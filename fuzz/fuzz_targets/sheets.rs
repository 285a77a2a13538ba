#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sideout::feed::sheets(sideout::FOLDER.path(), bytes));
