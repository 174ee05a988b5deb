//! Temperature from visible clips: the 3D convolutional autoencoder.
