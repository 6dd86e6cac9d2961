#!/usr/bin/python3
"""supervisor.py DIRECTORY COMMAND...: runs a service with an fd store, as systemd does.

Starts COMMAND again at each SIGUSR1, and exits at SIGTERM. DIRECTORY/pid has the service's
process id, and DIRECTORY/store has the names in the fd store, one on each line.
"""
import fcntl
import os
import signal
import socket
import sys
from pathlib import Path

FIRST_PASSED_FD = 3


def start_service(command: list[str], directory: Path, store: list[tuple[str, int]]) -> None:
    pid = os.fork()
    if pid:
        (directory / "pid").write_text(f"{pid}\n")
        return
    end_fd = FIRST_PASSED_FD + len(store)
    copies = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, end_fd) for _, fd in store]
    for target_fd, fd in enumerate(copies, FIRST_PASSED_FD):
        os.dup2(fd, target_fd)
    os.environ.update(NOTIFY_SOCKET=str(directory / "notify"), SYSTEMD_EXEC_PID=str(os.getpid()))
    if store:
        os.environ.update(LISTEN_PID=str(os.getpid()), LISTEN_FDS=str(len(store)),
                          LISTEN_FDNAMES=":".join(name for name, _ in store))
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.execvp(command[0], command)


def handle_notification(listener: socket.socket, store: list[tuple[str, int]]) -> None:
    text, fds, _, _ = socket.recv_fds(listener, 4096, 1)
    fields = dict(line.split("=", 1) for line in text.decode().splitlines())
    for fd in fds:
        os.set_inheritable(fd, False)
        if "FDSTORE" in fields:
            store.append((fields["FDNAME"], fd))
        else:
            os.close(fd)
    if "FDSTOREREMOVE" in fields:
        for entry in [entry for entry in store if entry[0] == fields["FDNAME"]]:
            store.remove(entry)
            os.close(entry[1])


def main() -> None:
    directory, command = Path(sys.argv[1]), sys.argv[2:]
    store: list[tuple[str, int]] = []
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    listener.bind(str(directory / "notify"))
    listener.settimeout(0.02)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    start_service(command, directory, store)
    while True:
        try:
            handle_notification(listener, store)
            (directory / "store").write_text("".join(f"{name}\n" for name, _ in store))
        except TimeoutError:
            if signal.sigtimedwait([signal.SIGUSR1], 0):
                start_service(command, directory, store)


if __name__ == "__main__":
    main()
