//! Gives back to the system the memory that the daemon is done with.

/// glibc keeps what was freed in the middle of its heap until it is asked.
pub(super) fn release_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and may be called from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Unmaps the program's own file. Start-up has paged in megabytes of it that are never needed again, such as the
/// loader's tables, the command line and the migrations. What is needed comes back from the page cache.
pub(super) fn release_startup_code() {
    #[cfg(target_os = "linux")]
    {
        unsafe extern "C" {
            static __executable_start: u8;
            static etext: u8;
        }
        let (start, end) = (&raw const __executable_start, &raw const etext);
        // SAFETY: between these symbols of the linker's lie only read-only pages of the file, so no data is dropped.
        // The length is rounded down, to stay clear of what follows them.
        unsafe {
            let page = rustix::param::page_size();
            libc::madvise(start.cast_mut().cast(), (end.addr() - start.addr()) / page * page, libc::MADV_DONTNEED);
        }
    }
}
