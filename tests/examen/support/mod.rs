pub mod clock;
pub mod telegram;
pub mod model;
