"""Encodes messages as they travel over an ssh connection."""

import io

from runners.ssh import framing


def frames(*sent):
    class Kept(io.BytesIO):
        def close(self):
            pass

    stream = Kept()
    sender = framing.FrameWriter(stream)
    for message in sent:
        sender.send(message)
    sender.close(60)
    return stream.getvalue()
