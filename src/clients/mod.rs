//! The programs that run agents. Each folder reads one client's files, writes decisions in that
//! client's format, and speaks its hook protocol.

pub mod claude;
