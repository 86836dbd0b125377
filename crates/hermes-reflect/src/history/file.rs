//! A transcript file, however it was compressed or encoded.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use hermes_core::hosts::agents;
use hermes_core::transcript::{Origin, Sink, Transcript};
use hermes_staging::OsDisk;

use super::Source;
use super::records::{MAX_RECORD_BYTES, Next, document_start, next_line, next_object};

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const HEAD_BYTES: u64 = 8192;
const MAX_HEADER_BYTES: u64 = 256 << 10;
const BUFFER_BYTES: usize = 64 << 10;

/// A transcript shows its format long before this many records.
const MAX_UNRECOGNISED_RECORDS: usize = 100_000;

fn head(input: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// The first bytes of the file as UTF-8, and the rest.
fn open(path: &Path) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut file = File::open(path)?;
    let start = Cursor::new(head(&mut file)?);
    let bytes: Box<dyn Read> = match start.get_ref().starts_with(ZSTD_MAGIC) {
        true => Box::new(zstd::Decoder::new(start.chain(file))?),
        false => Box::new(start.chain(file)),
    };
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok((head(&mut text)?, Box::new(text)))
}

/// A file's first line, or nothing if it cannot be read.
pub(super) fn first_line(path: &Path) -> Vec<u8> {
    let mut line = Vec::new();
    let read = |(start, rest): (Vec<u8>, Box<dyn Read>)| {
        BufReader::new(Cursor::new(start).chain(rest).take(MAX_HEADER_BYTES))
            .read_until(b'\n', &mut line)
    };
    let _ = open(path).and_then(read);
    line
}

pub(super) fn read(source: &Source, sink: &mut Sink) -> Result<(), String> {
    let (path, named) = (&source.path, source.named);
    let (start, rest) = match open(path) {
        // A host may compress or delete a session between our listing it and reading it.
        Err(error) if error.kind() == ErrorKind::NotFound && !named => return Ok(()),
        opened => opened.map_err(|error| error.to_string())?,
    };
    match start.as_slice() {
        [] if named => return Err("the file is empty".to_owned()),
        [] => return Ok(()),
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => {
            return Err("it is a gzip or zip archive; unpack it first".to_owned());
        }
        _ => {}
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let origin = Origin { name: &name, path, modified: source.modified(), disk: Some(&OsDisk) };
    let mut transcript = Transcript::new(origin, &start, source.undone_from);
    let document = document_start(&start).filter(|_| !transcript.is_prose());
    let mut start = Cursor::new(start);
    start.set_position(document.unwrap_or_default() as u64);
    let mut input = BufReader::with_capacity(BUFFER_BYTES, start.chain(rest));
    type Reader = fn(&mut dyn BufRead, &mut Vec<u8>) -> io::Result<Next>;
    let (next, unit): (Reader, _) =
        if document.is_some() { (next_object, "record") } else { (next_line, "line") };

    let mut record = Vec::new();
    for number in 1.. {
        let place = || format!("{unit} {number}");
        match next(&mut input, &mut record) {
            Ok(Next::End) => break,
            Ok(Next::TooLong) => sink
                .damaged(format!("longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20), place),
            Ok(Next::Record) => {
                if let Err(damage) = transcript.feed(&record, &mut sink.events) {
                    sink.damaged(damage, place);
                }
            }
            // Unlike damage, a failure of the disk may be over by the next run.
            Err(error) if error.raw_os_error().is_some() => return Err(error.to_string()),
            Err(error) => {
                sink.damaged(format!("where reading stopped ({error})"), place);
                break;
            }
        }
        if sink.flush().is_break() {
            return Ok(());
        }
        if number == MAX_UNRECOGNISED_RECORDS && !transcript.is_recognised() {
            break;
        }
    }
    if transcript.is_recognised() {
        transcript.finish(&mut sink.events);
        return Ok(());
    }
    let cause = Some(sink.damage().join("; ")).filter(|damage| !damage.is_empty());
    let cause = cause.unwrap_or_else(|| "none of its records is recognised".to_owned());
    let known = Vec::from_iter(agents().map(|agent| agent.title)).join(", ");
    Err(format!("not a transcript, in UTF-8, of an agent that is known ({known}): {cause}"))
}
