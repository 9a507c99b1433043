# Adds a dependency with the real tool, and uses it.
cargo add --path libs/pad
echo 'pub use pad::WIDTH;' >>src/lib.rs
cargo test
