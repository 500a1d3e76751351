"""Writes sound.mrb, and bytecode files that each have one thing wrong."""

import struct
from pathlib import Path

MOVE, LOADL, LOADSYM, LOADNIL = 1, 2, 16, 17
JMP, RETURN, BLOCK, STOP = 37, 56, 87, 105
ENDING = [LOADNIL, 1, RETURN, 1, STOP]


def irep(code=(), ending=ENDING, children=0, handlers=()):
    """One record, with no literal and no symbol. Its children follow it."""
    code = bytes([*code, *ending])
    body = struct.pack(">HHHHI", 1, 3, children, len(handlers),
                       len(code)) + code
    body += b"".join(struct.pack(">BIII", 0, *each) for each in handlers)
    body += struct.pack(">HH", 0, 0)
    return struct.pack(">I", 4 + len(body)) + body


def rite(records):
    sections = (b"IREP" + struct.pack(">I", 12 + len(records)) + b"0300"
                + records + b"END\0" + struct.pack(">I", 8))
    return (b"RITE0300" + struct.pack(">I", 20 + len(sections)) + b"MATZ0000"
            + sections)


sound = rite(irep())
files = {
    "sound": sound,
    "empty": b"",
    "foreign": b"\x7fELF" + bytes(60),
    "version": sound.replace(b"RITE0300", b"RITE0006"),
    "truncated": sound[:-12],
    "section": sound[:24] + b"\xff\xff\xff\xff" + sound[28:],
    "length": sound[:44] + b"\x7f\xff\xff\xff" + sound[48:],
    "opcode": rite(irep([250])),
    "operands": rite(irep(ending=[MOVE, 1])),
    "no-ending": rite(irep(ending=[LOADNIL, 1])),
    "register": rite(irep([MOVE, 200, 1])),
    "jump-outside": rite(irep([JMP, 0x10, 0])),
    "jump-between": rite(irep([JMP, 0, 1])),
    "literal": rite(irep([LOADL, 1, 5])),
    "symbol": rite(irep([LOADSYM, 1, 5])),
    "child": rite(irep([BLOCK, 1, 0])),
    "missing-child": rite(irep(children=1)),
    "handler": rite(irep(handlers=[(0, 2, 900)])),
    "nesting": rite(irep([BLOCK, 1, 0], children=1) * 100_000 + irep()),
}
for name, contents in files.items():
    Path(f"{name}.mrb").write_bytes(contents)
