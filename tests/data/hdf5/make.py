"""Writes the test files that try the reader's types, layouts and limits. Usage: make.py DIRECTORY"""

import os
import sys

import h5py
import numpy as np

os.chdir(sys.argv[1])

# Every dataset counts up from 0 in row-major order.
with h5py.File("layouts.h5", "w", libver="latest", userblock_size=512) as file:
    rows = np.arange(60, dtype="i4")
    grid = np.arange(60 * 4, dtype="i4").reshape(60, 4)
    file.create_dataset("fixed_array", data=rows, chunks=(16,), compression="gzip", shuffle=True)
    file.create_dataset("extensible_array", data=rows, chunks=(16,), maxshape=(None,), compression="gzip")
    file.create_dataset("single_chunk", data=rows, chunks=(60,), compression="gzip")
    file.create_dataset("long_chunk", data=rows, chunks=(70_000,), maxshape=(None,), compression="gzip")
    file.create_dataset("btree", data=grid, chunks=(1, 1), maxshape=(None, None))
    file.create_dataset("btree_filtered", data=grid, chunks=(7, 3), maxshape=(None, None), compression="gzip")
    file.create_dataset("unwritten/btree", (2, 2), "i4", chunks=(1, 1), maxshape=(None, None), fillvalue=7)
    file["fixed_array"].attrs["unit"] = "ms"

with h5py.File("elsewhere.h5", "w", libver="latest") as file:
    # So many links that they leave the group's header for a heap.
    for number in range(10):
        file[f"many/d{number}"] = number
    file["many/soft"] = h5py.SoftLink("/many/d0")
    file["external"] = h5py.ExternalLink("other.h5", "/x")
    file.create_dataset("raw", (4,), "i4", external=[("values.raw", 0, 16)])
    layout = h5py.VirtualLayout((4,), "i4")
    layout[:] = h5py.VirtualSource("other.h5", "x", (4,))
    file.create_virtual_dataset("virtual", layout)

with h5py.File("declared.h5", "w", libver="latest") as file:
    file.create_dataset("rows/x", (1 << 60,), "u1", chunks=(16,), maxshape=(None,))
    file.create_dataset("large/x", (200 << 20,), "u1")
    file.create_dataset("wide/x", (1, 1 << 30, 1 << 30), "u1", chunks=(1, 1, 16), maxshape=(None, None, None))
    file.create_dataset("chunk/x", (4,), "u1", chunks=(1 << 27,), maxshape=(None,))

with h5py.File("robot.h5", "w", libver="latest") as file:
    file.attrs.update(robot="arm", gain=np.float32(0.5), ok=True, joints=["a", "b"], ids=np.arange(3, dtype="u2"))
    file["time"] = 1_700_000_000 + np.arange(6) * 0.25
    file["time"].attrs["unit"] = "s"
    file["mass"] = 18.5
    file["camera/frame"] = np.arange(6 * 2 * 3, dtype="u1").reshape(6, 2, 3)
    file["log/text"] = ["x" * 1000, "y" * 1000, "", "a", "b", "z" * 1000]
    file["log/timestamp_ns"] = np.arange(6, dtype="i2")
    file["log/codes"] = np.arange(2, dtype="u1")
    file["tail/count"] = np.arange(1000, dtype="i4")

POINT = np.dtype([("x", ">f4"), ("y", "<f2")])
COLOUR = h5py.enum_dtype({"red": -1, "green": 2}, basetype=">i2")
RECORD = np.dtype(
    [("id", "u1"), ("at", POINT), ("ok", "?"), ("colour", COLOUR), ("grid", "i2", (2, 2)), ("tag", "S3"),
     ("name", h5py.string_dtype()), ("more", h5py.vlen_dtype("i4"))]
)
records = np.array(
    [
        (1, (1.5, -0.25), True, -1, [[1, 2], [3, 4]], b"ab", "é", np.array([7, 8], "i4")),
        (2, (2.5, 65504), False, 2, [[5, 6], [7, 8]], b"xyz", "", np.array([], "i4")),
    ],
    RECORD,
)
for name, size in [("types.h5", 8), ("short-addresses.h5", 4)]:
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    creation.set_sizes(size, size)
    with h5py.File(h5py.h5f.create(name.encode(), fcpl=creation)) as file:
        file.create_dataset("records", data=records, compression="gzip")
        file["name"] = records["name"]
        file.attrs["names"] = ["a", "bc"]
        file["colour"] = records["colour"]
        file.attrs["first"] = records[0]
        file.attrs["empty"] = h5py.Empty("S1")
        file.create_dataset("linked/partly", data=np.array([(5, file.ref)], [("n", "i1"), ("to", h5py.ref_dtype)]))
        file.create_dataset("linked/references", data=[file.ref], dtype=h5py.ref_dtype)

with h5py.File("growing.h5", "w", libver="latest") as file:
    layout, everything = h5py.VirtualLayout((1,), "i4", maxshape=(None,)), slice(0, h5py.h5s.UNLIMITED)
    layout[everything] = h5py.VirtualSource("robot.h5", "tail/count", (1,), maxshape=(None,))[everything]
    file.create_virtual_dataset("virtual", layout)
    file["external"] = h5py.ExternalLink("robot.h5", "/tail")

with h5py.File("sensors.h5", "w", libver="latest") as file:
    for group, start in [("imu", 10), ("gps", 20)]:
        file[f"{group}/time"] = np.array([start, start + 1], "u1")
    for path in ["gps/raw/x", "other/x"]:
        file[path] = np.zeros(2, "u1")
    for number in range(25):
        file[f"a/link{number}"] = h5py.SoftLink("/imu")
    file.create_dataset("other/z", (1,), h5py.ref_dtype)

# Each counts up from 0. No chunk holds a whole row, and each holds many rows.
with h5py.File("channels.h5", "w", libver="latest") as file:
    for name, shape, chunks in [("flat", (600, 7), (250, 1)), ("cube", (600, 3, 5), (600, 2, 2)), ("plain", (600,), (599,))]:
        values = np.arange(np.prod(shape), dtype="u2").reshape(shape)
        file.create_dataset(name, data=values, chunks=chunks, compression="gzip", shuffle=True)
    for number in range(8):
        file.create_dataset(f"tall/c{number}", data=np.arange(5000) % (9 + number), chunks=(2500 - number,), compression="gzip")

# The chunks are in order at the end, with no filter, and the third was never written.
with h5py.File("appended.h5", "w") as file:
    count = file.create_dataset("count", (1000, 2), "i4", chunks=(100, 1), fillvalue=-1)
    for start in [0, 100, *range(300, 1000, 100)]:
        count[start : start + 100] = np.arange(start, start + 100)[:, None]
