FROM gcr.io/oss-fuzz-base/base-builder-rust
COPY . $SRC/tracewire
WORKDIR $SRC/tracewire
COPY .clusterfuzzlite/build.sh $SRC/
