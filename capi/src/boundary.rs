//! Moving structs and text across the C boundary.

use crate::status::*;
use core::ffi::{CStr, c_char, c_int};
use core::fmt::{self, Display, Write};
use oslimits::internal::sanitizers::mark_written;
use oslimits::internal::text::Truncation;

/// A struct that later releases may extend at its end.
///
/// # Safety
///
/// It is `repr(C)` and starts with its size as a `usize`, and any bytes are a valid value of it.
/// A member that is 0 must mean what its absence meant.
pub unsafe trait Growable: Copy {
    /// Its size in the first release that had it.
    const FIRST_SIZE: usize;
}

/// How many bytes the caller's struct and ours have in common.
///
/// # Safety
///
/// `theirs` is null, or points to as many bytes as its first member says.
pub unsafe fn shared_size<T: Growable>(theirs: *const T) -> Outcome<usize> {
    // SAFETY: the struct starts with its size.
    let size = *unsafe { theirs.cast::<usize>().as_ref() }.ok_or(OSLIMITS_ERROR_NULL_POINTER)?;
    if size < T::FIRST_SIZE {
        Err(OSLIMITS_ERROR_STRUCT_SIZE)
    } else {
        Ok(size.min(size_of::<T>()))
    }
}

/// Copies the caller's struct. Members that it lacks are 0.
///
/// # Safety
///
/// As for [`shared_size`].
pub unsafe fn read_struct<T: Growable>(theirs: *const T) -> Outcome<T> {
    // SAFETY: both structs have the shared bytes, and any bytes are a valid `T`.
    unsafe {
        let mut ours: T = core::mem::zeroed();
        theirs.cast::<u8>().copy_to_nonoverlapping((&raw mut ours).cast(), shared_size(theirs)?);
        Ok(ours)
    }
}

/// Fills the members that the caller's struct has, apart from its size.
///
/// # Safety
///
/// As for [`shared_size`], and the bytes are writable.
pub unsafe fn write_struct<T: Growable>(theirs: *mut T, ours: &T) -> Outcome {
    let skip = size_of::<usize>();
    // SAFETY: both structs have the shared bytes, which include the skipped size.
    unsafe {
        let count = shared_size(theirs)? - skip;
        let from = core::ptr::from_ref(ours).cast::<u8>().add(skip);
        from.copy_to_nonoverlapping(theirs.cast::<u8>().add(skip), count);
        mark_written(theirs, skip + count);
    }
    Ok(())
}

/// Sets one of the caller's variables.
pub fn write_value<T>(theirs: &mut T, value: T) {
    *theirs = value;
    mark_written(theirs, size_of::<T>());
}

/// # Safety
///
/// `text` is null, or a C string that outlives `'a`.
pub unsafe fn c_string<'a>(text: *const c_char) -> Outcome<&'a [u8]> {
    // SAFETY: it is not null, so it is a C string.
    (!text.is_null())
        .then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
        .ok_or(OSLIMITS_ERROR_NULL_POINTER)
}

/// # Safety
///
/// `arguments` is null, or points to `count` pointers that are null or C strings and outlive `'a`.
pub unsafe fn c_strings<'a>(
    count: c_int,
    arguments: *const *const c_char,
) -> Outcome<impl Iterator<Item = &'a [u8]>> {
    let count = usize::try_from(count).or(Err(OSLIMITS_ERROR_BAD_VALUE))?;
    if count > 0 && arguments.is_null() {
        return Err(OSLIMITS_ERROR_NULL_POINTER);
    }
    // SAFETY: each index is within the array.
    let strings = (0..count).map(move |index| unsafe { c_string(*arguments.add(index)) });
    strings.clone().try_for_each(|string| string.map(drop))?;
    Ok(strings.flatten())
}

/// Writes as much of `text` as fits and a NUL, as `snprintf` does, but ends at a whole character.
/// Returns the size that all of it needs.
///
/// # Safety
///
/// `buffer` is null, or `size` bytes at it are writable.
pub unsafe fn write_text(buffer: *mut c_char, size: usize, text: &dyn Display) -> usize {
    // SAFETY: by this function's contract.
    let mut sink = unsafe { TextSink::new(buffer, size) };
    // The sink never fails, and our `Display` implementations fail only if the sink does.
    let _ = write!(sink, "{text}");
    sink.finish()
}

/// Has `write` fill the caller's buffer. It returns `None` if there is no such text.
///
/// # Safety
///
/// `buffer` is null or has `size` bytes, and `needed` is null or writable.
pub unsafe fn fill(
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
    write: &dyn Fn(&mut TextSink) -> Option<()>,
) -> Outcome {
    if buffer.is_null() && size > 0 {
        return Err(OSLIMITS_ERROR_NULL_POINTER);
    }
    // SAFETY: by this function's contract.
    let (mut sink, needed) = unsafe { (TextSink::new(buffer, size), needed.as_mut()) };
    write(&mut sink).ok_or(OSLIMITS_ERROR_UNSUPPORTED)?;
    let whole = sink.finish();
    if let Some(needed) = needed {
        write_value(needed, whole);
    }
    if whole <= size { Ok(()) } else { Err(OSLIMITS_ERROR_BUFFER_TOO_SMALL) }
}

/// The caller's buffer. It takes what fits, and counts the rest.
pub struct TextSink {
    buffer: *mut u8,
    size: usize,
    text: Truncation,
}

impl TextSink {
    /// # Safety
    ///
    /// `buffer` is null, or `size` bytes at it are writable for as long as the sink lives.
    pub unsafe fn new(buffer: *mut c_char, size: usize) -> Self {
        let size = if buffer.is_null() { 0 } else { size };
        Self { buffer: buffer.cast(), size, text: Truncation::new(size.saturating_sub(1)) }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if let (start, part @ [_, ..]) = self.text.fit(bytes) {
            // SAFETY: the part ends before the last of `size` bytes, all of which are writable.
            unsafe { part.as_ptr().copy_to_nonoverlapping(self.buffer.add(start), part.len()) }
        }
    }

    /// Adds the NUL, and returns the size that the whole text needs.
    pub fn finish(self) -> usize {
        if self.size > 0 {
            // SAFETY: fewer than `size` bytes are kept.
            unsafe { self.buffer.add(self.text.kept).write(0) }
            mark_written(self.buffer, self.text.kept + 1);
        }
        self.text.offered + 1
    }
}

impl Write for TextSink {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        Ok(())
    }
}

/// What a value of a C enum stands for, given the meanings of all its values in order.
pub fn decode<T: Copy>(meanings: &[T], code: i32) -> Outcome<T> {
    let meaning = usize::try_from(code).ok().and_then(|code| meanings.get(code));
    meaning.copied().ok_or(OSLIMITS_ERROR_BAD_VALUE)
}

/// The reverse of [`decode`].
pub fn encode<T: PartialEq>(meanings: &[T], meaning: T) -> i32 {
    meanings.iter().position(|known| *known == meaning).unwrap_or(0) as i32
}

/// A word with a bit for each of these, the lowest bit first.
pub fn bits(are_set: &[bool]) -> u32 {
    are_set.iter().rfold(0, |bits, &is_set| bits << 1 | u32::from(is_set))
}
