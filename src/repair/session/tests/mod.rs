mod cost;
mod endings;
mod overlay;
mod packaging;
mod run;
mod sides;
mod sinks;
