"""Starts real servers on loopback, and waits for them."""

import socket
import subprocess
import time

from tests.support import require

HOST = "127.0.0.1"
PATIENCE_SECONDS = 60


def held_port(stack):
    """A server can bind a port that is held like this; nobody else gets it when that stops."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return holder.getsockname()[1]


def launch(stack, log, *command, **options):
    require("setpriv")
    guarded = ["setpriv", "--pdeathsig=KILL", *map(str, command)]
    output = stack.enter_context(log.open("wb"))
    process = subprocess.Popen(guarded, stdout=output, stderr=output, **options)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def within(seconds, succeeds):
    deadline = time.monotonic() + seconds
    while not succeeds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True
