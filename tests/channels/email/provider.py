"""A mail provider: aiosmtpd takes mail in and stamps it, and Dovecot holds it."""

import asyncio
import email
import email.policy
import logging
import os
import smtplib
import ssl
import threading
from collections import defaultdict
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

import trustme
from aiosmtpd.smtp import SMTP, AuthResult
from imapclient import IMAPClient

from .dovecot import PASSWORD, WIDE_PASSWORD, dovecot

NAME, DOMAIN = "mx.provider.test", "provider.test"
LARGEST = 2**20
logging.getLogger("mail.log").setLevel(logging.CRITICAL)  # aiosmtpd warns at each login


def stamp(domain, verdict="pass"):
    return (
        f"Authentication-Results: {NAME};\r\n spf={verdict} smtp.mailfrom={domain};\r\n"
        f" dmarc={verdict} (p=REJECT) header.from={domain}\r\n"
    ).encode()


class Provider:
    """A sender passes DMARC if the envelope has the domain of `From`."""

    def __init__(self, imap, ca_file):
        self.imap, self.ca_file = imap, ca_file
        self.sent = defaultdict(list)
        """What went out, by recipient."""
        self.refusals = defaultdict(list)
        """By recipient: the answers to the next mails. `None` takes one, and hangs up."""

    @classmethod
    @contextmanager
    def running(cls, folder, free_port):
        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (certificate := authority.issue_cert("127.0.0.1")).configure_cert(tls)
        authority.cert_pem.write_to_path(folder / "ca.pem")
        with dovecot(certificate.private_key_and_cert_chain_pem.bytes(), free_port) as imap:
            self, loop = cls(imap, str(folder / "ca.pem")), asyncio.new_event_loop()
            servers = []

            def serve(outer_tls=None, **options):
                def session():
                    return SMTP(self, hostname=NAME, data_size_limit=LARGEST, loop=loop, **options)

                making = loop.create_server(session, "127.0.0.1", 0, ssl=outer_tls)
                servers.append(loop.run_until_complete(making))
                return servers[-1].sockets[0].getsockname()[1]

            self.mx_port = serve()
            self.starttls_port = serve(
                tls_context=tls, require_starttls=True, auth_required=True, authenticator=_login
            )
            # aiosmtpd cannot tell that it is inside TLS.
            self.tls_port = serve(tls, auth_require_tls=False, authenticator=_login)
            (thread := threading.Thread(target=loop.run_forever)).start()
            try:
                yield self
            finally:
                loop.call_soon_threadsafe(loop.stop)
                thread.join()
                for server in servers:
                    server.close()
                loop.close()

    async def handle_DATA(self, server, session, envelope):
        [recipient], raw = envelope.rcpt_tos, envelope.original_content
        mail = email.message_from_bytes(raw.replace(b"\r\n", b"\n"), policy=email.policy.default)
        if recipient.endswith(f"@{DOMAIN}"):
            domain = mail["From"].addresses[0].domain.lower()
            is_aligned = envelope.mail_from.lower().endswith(f"@{domain}")
            self.append(recipient, stamp(domain, "pass" if is_aligned else "fail") + raw)
            return "250 OK"
        if not session.authenticated:
            return "554 Relaying is denied"
        if not raw.isascii():
            return "554 8-bit mail was not announced"
        answer = self.refusals[recipient].pop(0) if self.refusals[recipient] else "250 OK"
        if answer in (None, "250 OK"):
            self.sent[recipient].append(mail)
        if answer is None:
            server.transport.abort()
        return answer or "250 OK"

    @contextmanager
    def mailbox(self, address):
        with IMAPClient("127.0.0.1", self.imap.port, ssl=False) as client:
            client.login(address, PASSWORD)
            yield client

    def append(self, address, raw, folder="INBOX", arrived=None):
        with self.mailbox(address) as client:
            client.append(folder, raw, msg_time=arrived)


def _login(server, session, envelope, mechanism, given):
    return AuthResult(success=given.password.decode() in (PASSWORD, WIDE_PASSWORD), handled=False)


class Correspondence:
    """A new mailbox for the bot, and a person elsewhere who writes to it."""

    def __init__(self, provider):
        self.provider, mark = provider, os.urandom(4).hex()
        self.bot, self.person = f"bot-{mark}@{DOMAIN}", f"person-{mark}@example.org"
        self.answers = provider.sent[self.person]
        self.settings = {
            "address": self.bot,
            "password": PASSWORD,
            "imap": {"host": "127.0.0.1", "port": provider.imap.tls_port, "security": "tls"},
            "smtp": {"host": "127.0.0.1", "port": provider.starttls_port},
            "caFile": provider.ca_file,
            "senderAuth": {"authservId": NAME},
            "pollSeconds": 1500,  # so only IDLE can bring a mail in time
        }

    def mail(self, text, *, after=None, **headers):
        """`after` is the mail that it replies to."""
        mail = EmailMessage(email.policy.SMTP)
        usual = {"From": self.person, "To": self.bot, "Subject": "Plans", "Date": formatdate()}
        usual["Message-ID"] = make_msgid(domain="example.org")
        if after:
            usual |= {"Subject": "Re: Plans", "In-Reply-To": after["Message-ID"]}
            usual["References"] = f"{after.get('References', '')} {after['Message-ID']}".strip()
        for name, value in (usual | {k.replace("_", "-"): v for k, v in headers.items()}).items():
            mail[name] = str(value)
        mail.set_content(text)
        return mail

    def post(self, mail, *, by=None):
        with smtplib.SMTP("127.0.0.1", self.provider.mx_port, "example.org") as session:
            session.sendmail(by or mail["From"].addresses[0].addr_spec, self.bot, mail.as_bytes())
        return mail

    def write(self, text, **options):
        return self.post(self.mail(text, **options))

    def place(self, mail, **where):
        """Put it in the mailbox as a genuine one that arrived at some other time or place."""
        self.provider.append(self.bot, stamp("example.org") + mail.as_bytes(), **where)

    @property
    def texts(self):
        return [answer.get_body(["plain"]).get_content().strip() for answer in self.answers]
