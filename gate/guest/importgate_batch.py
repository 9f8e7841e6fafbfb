"""Makes this interpreter fork a copy of itself for each input of a batch."""

import ctypes
import os

import sitecustomize

SERVER = "/importgate/batch-server.so"


def serve() -> None:
    """Returns in each copy. An interpreter that is not safe to fork ends instead."""
    if (renew := sitecustomize.renew_after_fork) is None:
        os._exit(0)
    serve_batch = ctypes.PyDLL(SERVER).importgate_serve_batch
    serve_batch.restype = None
    serve_batch()
    renew()
