//! The methods that every reader has.

/// Gives them to a `$reader` with the fields `source`, `chunk` and `decoder`. `$read` reads from a
/// source of the kind `$bound` into some room, or fails with an `$error`. An async reader awaits
/// `$yield` after each `$turn` bytes, as a source that is always ready would never make it wait.
macro_rules! reader_methods {
    (
        $reader:ident<R: $bound:path $(| $also:path)?>, $error:ty,
        |$source:ident, $room:ident| $read:expr $(, $async:tt, $await:tt, every $turn:expr => $yield:expr)?
    ) => {
        const _: () = {
            use $crate::dial9::decode::{RecoveringDecoder, Recovered, StreamDecoder};
            use $crate::dial9::decode::readers::ReadError;
            use $crate::dial9::decode::stream::Located;
            use $crate::dial9::view::{Event, Frame};
            use $crate::wire::tail;

            impl<'s, R: $bound $(+ $also)?> $reader<'s, R> {
                /// The next event, or `None` at a clean end. Other frames take effect unseen.
                #[inline]
                pub $($async)? fn next_event(&mut self) -> Result<Option<Event<'_>>, ReadError<$error>> {
                    let found = self.step(StreamDecoder::step_to_event)$(.$await)??;
                    Ok(found.map(|at| self.decoder.view_event(at, tail(self.chunk.used(), at.step.len))))
                }

                /// The next header or frame, or `None` at a clean end.
                #[inline]
                pub $($async)? fn next_frame(&mut self) -> Result<Option<Frame<'_>>, ReadError<$error>> {
                    let found = self.step(StreamDecoder::step)$(.$await)??;
                    Ok(found.map(|at| self.decoder.view(at, tail(self.chunk.used(), at.step.len))))
                }

                /// The same reader, which goes on past damage as a [`RecoveringDecoder`] does.
                ///
                /// Call it first, or after an error: the frame at fault then begins the first gap.
                pub fn recovering(self) -> $reader<'s, R, RecoveringDecoder<'s>> {
                    let Self { source, chunk, decoder } = self;
                    $reader { source, chunk, decoder: RecoveringDecoder::new(decoder) }
                }

                #[inline]
                $($async)? fn step(
                    &mut self,
                    step: impl Fn(&mut StreamDecoder<'s>, &mut &[u8]) -> Result<Option<Located>, $crate::Error>,
                ) -> Result<Option<Located>, ReadError<$error>> {
                    loop {
                        if let Some(at) = self.chunk.feed(|rest| step(&mut self.decoder, rest))? {
                            return Ok(Some(at));
                        }
                        if self.read(self.decoder.offset())$(.$await)?? == 0 {
                            return Ok(self.decoder.finish().map(|()| None)?);
                        }
                    }
                }
            }

            impl<'s, R: $bound $(+ $also)?> $reader<'s, R, RecoveringDecoder<'s>> {
                /// The next frame or gap, or `None` at the end. Damage is never an error, and a
                /// frame that the end of the source cuts short is a gap.
                pub $($async)? fn next_frame(&mut self) -> Result<Option<Recovered<'_>>, ReadError<$error>> {
                    let found = loop {
                        if let Some(found) = self.chunk.feed(|rest| self.decoder.advance(rest)) {
                            break Some(found);
                        }
                        if self.read(self.decoder.offset())$(.$await)?? == 0 {
                            break self.decoder.advance_at_end();
                        }
                    };
                    Ok(found.map(|found| self.decoder.view(found, self.chunk.used())))
                }
            }

            impl<R: $bound $(+ $also)?, D> $reader<'_, R, D> {
                /// The decoder, for its offset and its usage.
                pub fn decoder(&self) -> &D {
                    &self.decoder
                }

                /// The decoder, to give it more room or other limits.
                pub fn decoder_mut(&mut self) -> &mut D {
                    &mut self.decoder
                }

                /// Gives the source back. What was read but not decoded is lost.
                pub fn into_inner(self) -> R {
                    self.source
                }

                /// Gives the decoder back, to use its storage again.
                pub fn into_decoder(self) -> D {
                    self.decoder
                }

                /// Reads the next chunk, for a decoder that stands at `offset`, and gives its length.
                $($async)? fn read(&mut self, offset: u64) -> Result<usize, ReadError<$error>> {
                    $(if self.chunk.is_due_to_yield($turn) {
                        $yield.$await;
                    })?
                    let ($source, $room) = (&mut self.source, self.chunk.room(offset)?);
                    let len = $read.map_err(ReadError::Io)?;
                    self.chunk.set_filled(len);
                    Ok(len)
                }
            }
        };
    };
}

pub(super) use reader_methods;
