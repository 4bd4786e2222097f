import io
import json
import shutil
import subprocess
import zipfile
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner

from openclaw import Chat, OpenClawError, Sender
from openclaw.cli.main import openclaw
from openclaw.services import SkillCatalog
from openclaw.testing import LoopbackServer, Response


def skill_text(name, description=None, *, body="Steps.", more="", **metadata):
    lines = [f"name: {name}", f"description: {description or f'About {name}'}", more]
    lines += [f"metadata: {json.dumps({'openclaw': metadata})}"] if metadata else []
    return "\n".join(["---", *filter(None, lines), "---", body, ""])


def zipped(files):
    """A value may be a pair of text and Unix mode."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, value in files.items():
            content, mode = value if isinstance(value, tuple) else (value, 0o100644)
            member = zipfile.ZipInfo(name)
            member.external_attr = mode << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@pytest.fixture(name="text")
def text_fixture():
    return skill_text


@pytest.fixture(name="zipped")
def zipped_fixture():
    return zipped


@pytest.fixture
def add(claw):
    """Writes a skill, by default into the workspace, and gives its folder."""

    def write(name, *arguments, root=None, **options):
        (folder := (root or claw.workspace / "skills") / name).mkdir(parents=True, exist_ok=True)
        (folder / "SKILL.md").write_text(skill_text(name, *arguments, **options))
        return folder

    return write


@pytest.fixture
def survey():
    async def by_name(running, agent="main"):
        statuses = await running.host.service(SkillCatalog).survey(agent)
        return {status.skill.name: status for status in reversed(statuses)}

    return by_name


@pytest.fixture
def guest():
    return {"sender": Sender(id="guest"), "chat": Chat(channel="test", id="guest")}


@pytest.fixture
def skills(claw, monkeypatch):
    """Runs `openclaw skills` in this process. Gives its exit code and all that it said."""
    monkeypatch.chdir(claw.home)

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr("os.environ", dict(claw.env))
            result = CliRunner().invoke(openclaw, ["skills", *map(str, arguments)])
        if isinstance(result.exception, OpenClawError):
            return 1, result.output + str(result.exception)
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        return result.exit_code, result.output

    return run


class Hub(LoopbackServer):
    """Stands in for ClawHub. test_real_client.py shows that ClawHub's own client accepts it."""

    def __init__(self):
        self.versions, self.moderation, self.on_github = {}, {}, {}
        super().__init__(self._respond)

    def publish(self, slug, version, files):
        self.versions.setdefault(slug, {})[version] = zipped(files)

    def _respond(self, request):
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        match url.path.removeprefix("/api/v1").strip("/").split("/"):
            case ["search"]:
                found = [slug for slug in self.versions if query["q"] in slug]
                return Response({"results": [self._hit(slug) for slug in found]})
            case ["skills", slug] if slug in self.versions | self.on_github:
                return Response(self._facts(slug))
            case ["skills", slug, "install"] if slug in self.on_github:
                github = {"repo": "some/repo", "path": f"skills/{slug}", "commit": "c0ffee1" * 5}
                github |= {"contentHash": "0", "sourceUrl": self.url}
                return Response(
                    {"ok": True, "slug": slug, "installKind": "github", "github": github}
                )
            case ["some", "repo", "zip", _]:
                files = {f"repo-1/skills/{s}/SKILL.md": t for s, t in self.on_github.items()}
                return Response(zipped(files | {"repo-1/README.md": "Not a part of it."}))
            case ["download"] if query["version"] in self.versions.get(query["slug"], ()):
                archive = self.versions[query["slug"]][query["version"]]
                return Response(archive, headers={"Content-Type": "application/zip"})
        return Response(b"Not found", 404)

    def _hit(self, slug):
        hit = {"slug": slug, "displayName": slug, "summary": f"Summary of {slug}", "score": 1.0}
        return hit | {"version": [*self.versions[slug]][-1], "ownerHandle": "author"}

    def _facts(self, slug):
        skill = {"slug": slug, "displayName": slug, "tags": {}, "stats": {}}
        latest = [
            {"version": v, "createdAt": 1, "changelog": ""} for v in self.versions.get(slug, ())
        ]
        clean = {"isSuspicious": False, "isMalwareBlocked": False}
        return {
            "skill": skill | {"createdAt": 1, "updatedAt": 1},
            "latestVersion": latest[-1] if latest else None,
            "owner": {"handle": "author"},
            "moderation": clean | self.moderation.get(slug, {}),
        }


@pytest.fixture
def hub(claw):
    with Hub() as server:
        claw.env["CLAWHUB_REGISTRY"] = claw.env["CLAWHUB_GITHUB_CODELOAD_BASE_URL"] = server.url
        yield server


@pytest.fixture
def git(claw, tmp_path):
    """Runs git in a new repository, `git.folder`."""
    if not shutil.which("git"):
        pytest.skip("it needs git")

    def run(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, *arguments]
        subprocess.run(command, cwd=run.folder, env=claw.env, check=True, capture_output=True)

    run.folder = tmp_path / "repository"
    run.folder.mkdir()
    run("init", "-b", "main")
    return run
