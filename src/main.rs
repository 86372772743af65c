fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_name_services();
    examen::cli::main()
}

/// A static glibc would load the plug-ins that the machine's nsswitch.conf names, and crash on those of another
/// version.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both strings end in a zero byte, and no other thread runs yet.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
