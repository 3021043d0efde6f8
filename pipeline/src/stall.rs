//! Reads a stream on a thread of its own, so that a run can be cancelled while the stream is stalled.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

const PIECE_LEN: usize = 128 << 10;
const PATIENCE: Duration = Duration::from_millis(30);

/// A reader that answers [`ErrorKind::Interrupted`] rather than wait long.
pub(crate) struct Impatient<R> {
    /// The stream, until its first read.
    stream: Option<R>,
    pieces: Option<Receiver<io::Result<Vec<u8>>>>,
    piece: Cursor<Vec<u8>>,
}

impl<R: Read + Send + 'static> Impatient<R> {
    pub fn new(stream: R) -> Impatient<R> {
        Impatient { stream: Some(stream), pieces: None, piece: Cursor::default() }
    }

    /// The thread ends with the stream, or at its first read after the receiver is gone.
    fn start(mut stream: R) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
        let (sender, pieces) = sync_channel(4);
        std::thread::Builder::new().name("chatmill-input".into()).spawn(move || {
            let mut buffer = vec![0; PIECE_LEN];
            loop {
                match stream.read(&mut buffer) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    Err(error) => return drop(sender.send(Err(error))),
                    Ok(len) if len == 0 || sender.send(Ok(buffer[..len].to_vec())).is_err() => return,
                    Ok(_) => {}
                }
            }
        })?;
        Ok(pieces)
    }
}

impl<R: Read + Send + 'static> Read for Impatient<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(stream) = self.stream.take() {
            self.pieces = Some(Self::start(stream)?);
        }
        if let Some(pieces) =
            self.pieces.as_ref().filter(|_| self.piece.position() == self.piece.get_ref().len() as u64)
        {
            match pieces.recv_timeout(PATIENCE) {
                Ok(piece) => self.piece = Cursor::new(piece?),
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::Interrupted.into()),
                Err(RecvTimeoutError::Disconnected) => {}
            }
        }
        self.piece.read(buffer)
    }
}
