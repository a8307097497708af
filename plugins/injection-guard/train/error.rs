//! The result type of the training program.

use std::error::Error;

pub(crate) type Fallible<T> = Result<T, Box<dyn Error>>;
