//! Two ttrpc connections over one socket, which the `ttrpc` crate cannot do.
//!
//! The socket carries frames: a channel and a length, each of 32 big-endian bits, and that many
//! bytes. The frames of one channel add up to a stream of messages: a length and a stream's number,
//! of the same form, a byte for the type and one for flags, and then a protobuf.

use anyhow::{Context, bail, ensure};
use oslimits::internal::text::Size;
use prost::Message;
use prost::bytes::Bytes;
use std::io::{ErrorKind, Read, Write};
use std::mem;

/// ttrpc's own limit.
const LARGEST_BODY: usize = 4 << 20;
const HEADER: usize = 10;
/// The runtime reads each frame whole into a buffer of this size, and fails on a longer one.
const LARGEST_FRAME_TO_SEND: usize = 4096;

const REQUEST: u8 = 1;
const RESPONSE: u8 = 2;

#[derive(Clone, Copy)]
enum Channel {
    /// The runtime's calls to us.
    Plugin = 1,
    /// Our calls to it.
    Runtime = 2,
}

pub enum Received {
    Call { stream: u32, body: Bytes },
    Reply(Bytes),
}

pub struct Connection<Socket> {
    socket: Socket,
    /// The channel of the frame that is being read, and how much of that is left.
    frame: (Channel, usize),
    /// For each channel, the part of its next message that has arrived.
    unfinished: [Vec<u8>; 2],
}

impl<Socket: Read + Write> Connection<Socket> {
    pub fn new(socket: Socket) -> Self {
        Self { socket, frame: (Channel::Plugin, 0), unfinished: Default::default() }
    }

    /// Makes the one call that a plugin makes on a connection.
    pub fn call(&mut self, request: &impl Message) -> anyhow::Result<()> {
        self.send(Channel::Runtime, 1, REQUEST, request)
    }

    pub fn reply(&mut self, stream: u32, response: &impl Message) -> anyhow::Result<()> {
        self.send(Channel::Plugin, stream, RESPONSE, response)
    }

    fn send(
        &mut self,
        channel: Channel,
        stream: u32,
        kind: u8,
        body: &impl Message,
    ) -> anyhow::Result<()> {
        let body = body.encode_to_vec();
        let message = [&pair(body.len() as u32, stream)[..], &[kind, 0], &body].concat();
        let mut frames = Vec::new();
        for part in message.chunks(LARGEST_FRAME_TO_SEND) {
            frames.extend(pair(channel as u32, part.len() as u32));
            frames.extend(part);
        }
        self.socket.write_all(&frames).context("cannot write to the runtime")
    }

    /// Waits for a whole message. After an error the connection is of no use, as nothing marks
    /// where the next frame starts.
    pub fn receive(&mut self) -> anyhow::Result<Received> {
        loop {
            while self.frame.1 == 0 {
                self.frame = self.next_frame()?;
            }
            let (channel, left) = &mut self.frame;
            let message = &mut self.unfinished[*channel as usize - 1];
            let (start, count) = (message.len(), missing(message)?.min(*left));
            message.resize(start + count, 0);
            read(&mut self.socket, &mut message[start..])?;
            *left -= count;
            if missing(message)? > 0 {
                continue;
            }
            let (stream, kind) = (number(&message[4..]), message[8]);
            let body = Bytes::from(mem::take(message)).slice(HEADER..);
            return match (*channel, kind) {
                (Channel::Plugin, REQUEST) => Ok(Received::Call { stream, body }),
                (Channel::Runtime, RESPONSE) => Ok(Received::Reply(body)),
                _ => bail!("the runtime sent a message of the unexpected type {kind}"),
            };
        }
    }

    fn next_frame(&mut self) -> anyhow::Result<(Channel, usize)> {
        let mut header = [0; 8];
        read(&mut self.socket, &mut header)?;
        let channel = match number(&header) {
            1 => Channel::Plugin,
            2 => Channel::Runtime,
            other => bail!("the runtime sent a frame on the unknown channel {other}"),
        };
        let length = number(&header[4..]) as usize;
        ensure!(length <= HEADER + LARGEST_BODY, too_large(length));
        Ok((channel, length))
    }
}

/// How many more bytes a message is known to need.
fn missing(message: &[u8]) -> anyhow::Result<usize> {
    let body = if message.len() < HEADER { 0 } else { number(message) as usize };
    ensure!(body <= LARGEST_BODY, too_large(body));
    Ok(HEADER + body - message.len())
}

fn too_large(length: usize) -> String {
    let most = Size(LARGEST_BODY as u64);
    format!("the runtime sent a message of {length} bytes, and the limit is {most}")
}

fn read(socket: &mut impl Read, buffer: &mut [u8]) -> anyhow::Result<()> {
    match socket.read_exact(buffer) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            bail!("the runtime closed the connection")
        }
        outcome => outcome.context("cannot read from the runtime"),
    }
}

fn number(bytes: &[u8]) -> u32 {
    u32::from_be_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
}

fn pair(first: u32, second: u32) -> [u8; 8] {
    (u64::from(first) << 32 | u64::from(second)).to_be_bytes()
}
