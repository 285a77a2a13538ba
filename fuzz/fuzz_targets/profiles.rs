#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sideout::feed::profiles(sideout::FOLDER.path(), bytes));
