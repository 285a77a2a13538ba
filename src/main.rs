//! The `sideout` program.

// Training frees and allocates the same large buffers at every step, which the system's
// allocator hands back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    sideout::cli::main(sideout::app::run)
}
