"""Writes arrays.h5, in which three datasets hold the same five frames."""

import h5py
import numpy as np

stack = (np.arange(200) // 4).reshape(5, 4, 10)
with h5py.File("arrays.h5", "w") as file:
    file.create_dataset("camera/lzf", data=stack.astype("<i4"), chunks=(2, 4, 8), compression="lzf")
    file["camera/half"] = stack.astype("<f2")
    file.create_dataset(
        "time_last", data=stack.transpose(1, 2, 0).astype(">u2"), compression="gzip"
    )
    file["kelvin"] = [[300, 2000]]
    file["kelvin"].attrs["units"] = "K"
    file["camera/itself"] = file["camera"]
    file["elsewhere"] = h5py.ExternalLink("missing.h5", "/data")
    file["nowhere"] = h5py.SoftLink("/missing")
    # Large enough to be put at the end of the file, where a test cuts it.
    file["last"] = np.arange(1200, dtype="<u2").reshape(3, 20, 20)
