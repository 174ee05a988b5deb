//! Fusing registered recordings, and training and scoring a fuser.
