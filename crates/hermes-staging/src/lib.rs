//! The hermes-reflect state database, review queue and installer.
