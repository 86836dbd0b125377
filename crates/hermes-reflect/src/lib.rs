//! Finds reusable skills and rules in coding-agent conversations and stages them for review.
