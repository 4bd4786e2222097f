"""A real Dovecot on loopback. Any user name exists, with either of two passwords."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

PASSWORD, WIDE_PASSWORD = "correct-horse-0123", "größer-als-0123"
CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_failure_delay = 0
auth_username_chars =
mail_location = maildir:{folder}/mail/%u
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
passdb {{
  driver = static
  args = password={wide_password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


@contextmanager
def dovecot(key_and_certificate, free_port):
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    if not program:
        pytest.skip("Dovecot is not installed (Debian: dovecot-imapd)")
    if not subprocess.check_output([program, "--version"]).startswith(b"2.3"):
        pytest.skip("the tests write their config for Dovecot 2.3")
    # It will not keep mail as root, so root runs all of it as nobody.
    is_root = os.getuid() == 0
    who = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.getuid())
    become = {"user": who.pw_uid, "group": who.pw_gid, "extra_groups": []} if is_root else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as name:  # short, for its sockets' paths
        folder, port, tls_port = Path(name), free_port(), free_port()
        os.chown(folder, who.pw_uid, -1)
        settings = {"user": who.pw_name, "group": grp.getgrgid(who.pw_gid).gr_name}
        settings |= {"password": PASSWORD, "wide_password": WIDE_PASSWORD}
        config = CONFIG.format(folder=folder, port=port, tls_port=tls_port, **settings)
        for file, content in [("config", config.encode()), ("server.pem", key_and_certificate)]:
            (folder / file).write_bytes(content)
            (folder / file).chmod(0o644)
        with subprocess.Popen([program, "-F", "-c", folder / "config"], **become) as process:
            try:
                _wait_for(port, process)
                yield SimpleNamespace(port=port, tls_port=tls_port)
            finally:
                process.terminate()


def _wait_for(port, process):
    while process.poll() is None:
        with socket.socket() as link:
            if link.connect_ex(("127.0.0.1", port)) == 0 and link.recv(100):
                return
        time.sleep(0.02)
    pytest.fail(f"Dovecot ended with status {process.returncode}.")
