pub const WIDTH: usize = 5;
