//! The hermes-reflect command.
