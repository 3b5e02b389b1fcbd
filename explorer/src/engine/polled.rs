//! A pipe that is polled briefly before a read blocks. Waking a thread costs as much as a short edge of a fast engine.

use std::io::{self, Read};

pub(crate) struct Polled<R>(pub R);

#[cfg(unix)]
impl<R: Read + std::os::fd::AsFd> Read for Polled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const MAX_SPIN: std::time::Duration = std::time::Duration::from_micros(150);
        let start = std::time::Instant::now();
        while rustix::io::ioctl_fionread(&self.0) == Ok(0) && start.elapsed() < MAX_SPIN {
            // With every core busy, the other end gets this one.
            std::thread::yield_now();
        }
        self.0.read(buffer)
    }
}

#[cfg(not(unix))]
impl<R: Read> Read for Polled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}
