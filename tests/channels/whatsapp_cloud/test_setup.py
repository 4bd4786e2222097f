import pytest

from openclaw.testing import LoopbackServer, Response

from .stand_in import Meta

ADD = ("channels", "add", "--channel", "whatsapp-cloud")


@pytest.fixture
def meta():
    with Meta() as meta:
        yield meta


@pytest.mark.slow
async def test_each_wrong_key_is_named_with_its_remedy(claw, cli, meta):
    def flags(**changed):
        return [f"--set={key}={value}" for key, value in (meta.settings | changed).items()]

    for key, value, remedy in [
        ("appSecret", "another-apps-secret", "App settings > Basic"),
        ("phoneNumberId", "15550783881", "not the number"),
        ("phoneNumberId", "+1 555 078 3881", "not the number"),
    ]:
        said = await cli(*ADD, *flags(**{key: value}), code=1)
        assert f"channels.whatsapp-cloud.{key}" in said and remedy in said
        assert meta.token not in said
    assert "It works: Claw Shop (+1 555-078-3881)" in await cli(*ADD, *flags())
    said = await cli("message", "send", "--target", "ann", "--message", "hi", code=1)
    assert "country code" in said


async def test_a_page_that_is_not_metas_names_the_address(cli, meta):
    with LoopbackServer(lambda _: Response(b"Forbidden", status=403)) as other:
        flags = [f"--set={k}={v}" for k, v in (meta.settings | {"apiRoot": other.url}).items()]
        assert "Check channels.whatsapp-cloud.apiRoot" in await cli(*ADD, *flags, code=1)
