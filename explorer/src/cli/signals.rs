//! Turns Ctrl-C and SIGTERM into a cancelled token, so that nothing is lost and no engine is left running.
//!
//! SIGHUP is left as it was: it ends the program, unless `nohup` has it ignored.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::engine::CancelToken;

const POLL: Duration = Duration::from_millis(10);
/// After a signal, engines have this long to confirm what is in hand.
const GRACE: Duration = Duration::from_millis(800);

pub(super) fn cancel_on_signals() -> CancelToken {
    let (token, has_come) = (CancelToken::default(), Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        // Without a handler, the signal still ends the program.
        signal_hook::flag::register(signal, has_come.clone()).ok();
    }
    let own = token.clone();
    thread::spawn(move || {
        while !has_come.load(Relaxed) && !own.is_cancelled() {
            thread::sleep(POLL);
        }
        own.cancel();
        thread::sleep(GRACE);
        own.abort();
    });
    token
}
