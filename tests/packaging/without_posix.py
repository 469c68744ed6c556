"""Runs the Python code in its first argument without the modules and names that Windows lacks."""

import functools
import importlib
import os
import platform
import select
import signal
import socket
import subprocess
import sys
import time

# These choose by the platform's name, which cannot be faked, and work on Windows.
PORTABLE = "asyncio concurrent.futures.thread multiprocessing pathlib random selectors shutil subprocess tempfile uuid"
MODULES = "_posixshmem _posixsubprocess crypt curses fcntl grp posix pty pwd readline resource syslog termios tty"
NAMES = {
    os: """O_CLOEXEC O_DIRECTORY O_NOCTTY O_NOFOLLOW O_NONBLOCK O_PATH O_SYNC ST_NODEV ST_NOEXEC WNOHANG chown
        chroot confstr eventfd fchmod fchown fdatasync fork forkpty get_blocking getegid geteuid getgid getgroups
        getloadavg getpgid getpriority getrandom getuid killpg lockf memfd_create mkfifo nice openpty pathconf
        pidfd_open pipe2 posix_fadvise posix_spawn pread pwrite readv register_at_fork sched_getaffinity sched_yield
        sendfile set_blocking setgid setgroups setsid setuid statvfs sync sysconf uname wait wait4 waitid writev""",
    select: "POLLERR POLLHUP POLLIN POLLOUT PIPE_BUF epoll poll",
    signal: """ITIMER_REAL SIGALRM SIGBUS SIGCHLD SIGCONT SIGHUP SIGKILL SIGPIPE SIGPROF SIGQUIT SIGSTOP SIGSYS SIGUSR1
        SIGUSR2 SIGWINCH SIGXCPU SIGXFSZ alarm pause pthread_kill pthread_sigmask setitimer siginterrupt sigwait""",
    socket: "AF_UNIX AF_VSOCK MSG_DONTWAIT MSG_NOSIGNAL SCM_RIGHTS SOCK_CLOEXEC SO_REUSEPORT recv_fds send_fds",
    time: "CLOCK_MONOTONIC CLOCK_REALTIME clock_gettime clock_settime tzset",
}

if __name__ == "__main__":
    for name in PORTABLE.split():
        importlib.import_module(name)
    sys.modules.update(dict.fromkeys(MODULES.split()))
    sys.modules["numpy"] = None  # It too goes by the platform's name, and openpyxl does without it.
    socket.socketpair = functools.partial(socket.socketpair, socket.AF_UNIX)  # Windows has its own.
    subprocess.Popen.kill = lambda self, number=signal.SIGKILL: self.send_signal(number)  # Likewise.
    platform.uname()  # Remembered, as Windows answers it in its own way.
    os.process_cpu_count = os.cpu_count  # As on Windows.
    for module, names in NAMES.items():
        for name in names.split():
            vars(module).pop(name, None)
    os.environ["PYTHONTZPATH"] = ""  # Nor has Windows a time zone database.
    del sys.argv[0], sys.path[0]
    exec(sys.argv[0])
