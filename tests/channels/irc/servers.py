"""Real IRC servers on loopback. None of them looks anything up."""

import datetime
import ipaddress
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PASSWORD = "the door's password"
NGIRCD = """
[Global]
Name = ngircd.test
Info = For tests
AdminInfo1 = none
AdminInfo2 = none
AdminEMail = none
Listen = 127.0.0.1
Ports = {port}
Password = {password}
MotdPhrase = Hello
HelpFile = /dev/null
[Limits]
MaxConnectionsIP = 0
MaxNickLength = 12
MaxPenaltyTime = 0
[Options]
DNS = no
Ident = no
PAM = no
IncludeDir = {folder}/none
"""
INSPIRCD = """
<server name="inspircd.test" description="For tests" network="Test" id="1AA">
<path datadir="{folder}" logdir="{folder}" runtimedir="{folder}">
<bind address="127.0.0.1" port="{port}" type="clients">
<bind address="127.0.0.1" port="{tls_port}" type="clients" sslprofile="main">
<bind address="127.0.0.1" port="{link_port}" type="servers">
<sslprofile name="main" provider="gnutls" certfile="{folder}/cert.pem" keyfile="{folder}/key.pem"
    dhfile="" requestclientcert="no">
<dns enabled="no" server="127.0.0.1">
<connect allow="*" resolvehostnames="no" useident="no" localmax="999" globalmax="999"
    threshold="9999" commandrate="9999000" maxconnwarn="no">
<link name="services.test" ipaddr="127.0.0.1" port="{link_port}" sendpass="link" recvpass="link">
<uline server="services.test" silent="yes">
<sasl target="services.test" requiressl="yes">
<chanhistory prefixmsg="no">
"""
MODULES = """blockcolor botmode cap chanhistory chghost ircv3 ircv3_accounttag ircv3_batch
ircv3_chghost ircv3_ctctags ircv3_msgid ircv3_servertime sasl services_account servprotect
spanningtree ssl_gnutls sslinfo"""
ATHEME = """
serverinfo {{
    name = "services.test"; desc = "For tests"; numeric = "00A"; recontime = 1; netname = "Test";
    hidehostsuffix = "test"; adminname = "none"; adminemail = "none@claw.test"; auth = none;
    registeremail = "none@claw.test"; maxlogins = 99; maxusers = 999; casemapping = rfc1459;
    loglevel = {{ error; info; network; }};
}};
uplink "inspircd.test" {{ host = "127.0.0.1"; password = "link"; port = {link_port}; }};
nickserv {{ nick = "NickServ"; user = "NickServ"; host = "services.test"; real = "Nicks"; }};
saslserv {{ nick = "SaslServ"; user = "SaslServ"; host = "services.test"; real = "SASL"; }};
chanserv {{
    nick = "ChanServ"; user = "ChanServ"; host = "services.test"; real = "Channels";
    fantasy; trigger = "!"; maxchans = 99;
}};
general {{ join_chans; cflags = {{ guard; }}; flood_msgs = 0; commit_interval = 60; }};
"""
ATHEME_MODULES = """protocol/inspircd backend/opensex crypto/rawsha1 nickserv/main nickserv/identify
nickserv/logout nickserv/register saslserv/main saslserv/plain chanserv/main chanserv/register
chanserv/flags chanserv/topic"""


@dataclass
class Server:
    port: int
    password: str = ""
    tls_port: int = 0
    certificate: Path | None = None

    @property
    def settings(self):
        password = {"password": self.password} if self.password else {}
        return {"host": "127.0.0.1", "port": self.port, "tls": False} | password


@contextmanager
def ngircd(folder, free_port):
    """It has no tags and no accounts, asks for a password, and cuts off whoever sends too much."""
    program, port = _find("ngircd"), free_port()
    (config := folder / "ngircd.conf").write_text(
        NGIRCD.format(folder=folder, port=port, password=PASSWORD)
    )
    with _running(folder, "ready", program, "--nodaemon", "--config", config):
        yield Server(port, PASSWORD)


@contextmanager
def inspircd(folder, free_port):
    """With Atheme's services. It offers SASL only over TLS, so the plain port needs NickServ."""
    program, atheme = _find("inspircd"), _find("atheme-services")
    port, tls_port, link_port = (free_port() for _ in range(3))
    facts = {"folder": folder, "port": port, "tls_port": tls_port, "link_port": link_port}
    modules = "".join(f'<module name="{name}">\n' for name in MODULES.split())
    (config := folder / "inspircd.conf").write_text(modules + INSPIRCD.format(**facts))
    modules = "".join(f'loadmodule "modules/{name}";\n' for name in ATHEME_MODULES.split())
    (services := folder / "atheme.conf").write_text(modules + ATHEME.format(**facts))
    certificate = _certify(folder)
    flags = ["--nofork", "--nopid", "--config", config, *["--runasroot"] * (os.geteuid() == 0)]
    places = ["-c", services, "-D", folder, "-l", folder / "atheme.log", "-p", folder / "pid"]
    with (
        _running(folder, "now running", program, *flags),
        _running(folder, "finished synching", atheme, "-n", *places),
    ):
        yield Server(port, tls_port=tls_port, certificate=certificate)


def _find(name):
    if not (program := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        pytest.skip(f"{name} is not installed")
    return program


@contextmanager
def _running(folder, ready, *command):
    output = folder / f"{Path(command[0]).name}.out"
    with output.open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        give_up = time.monotonic() + 60
        while ready not in (said := output.read_text(errors="replace")):
            assert process.poll() is None and time.monotonic() < give_up, said
            time.sleep(0.02)
        yield
    finally:
        process.kill()
        process.wait()


def _certify(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=inspircd.test"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    (certificate := folder / "cert.pem").write_bytes(signed.public_bytes(pem))
    return certificate
