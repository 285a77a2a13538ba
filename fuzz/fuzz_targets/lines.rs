#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sideout::feed::lines(sideout::FOLDER.path(), bytes));
