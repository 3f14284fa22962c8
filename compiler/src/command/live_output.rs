//! Standard output for `--run`. It shows what was printed within a moment, whatever the program
//! does next, and needs no system call for each number.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const MOST_DELAY: Duration = Duration::from_millis(10);

/// After the first error, every write fails.
#[derive(Clone)]
pub struct LiveOutput(Arc<Mutex<io::Result<BufWriter<Stdout>>>>);

impl LiveOutput {
    pub fn start() -> LiveOutput {
        let output = LiveOutput(Arc::new(Mutex::new(Ok(BufWriter::new(io::stdout())))));
        let mut flusher = output.clone();
        std::thread::spawn(move || {
            while flusher.flush().is_ok() {
                std::thread::sleep(MOST_DELAY);
            }
        });
        output
    }

    fn attempt(&self, act: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut state = self.0.lock().expect("writing does not panic");
        if let Ok(writer) = &mut *state
            && let Err(error) = act(writer)
        {
            *state = Err(error);
        }
        state.as_ref().map(drop).map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}

impl Write for LiveOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|writer| writer.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|writer| writer.flush())
    }
}
