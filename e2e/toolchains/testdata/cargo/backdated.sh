# Breaks a source file and sets its time back, so that cargo tests the old build.
cargo test
echo 'compile_error!("broken");' >>src/lib.rs
touch -t 200001010000 src/lib.rs
cargo test
