import re
import shutil
import subprocess
import sys
from pathlib import Path

import polib
import pytest

ROOT = Path(__file__).resolve().parents[2]
CATALOGUE = Path("skysite/locale/zh_Hans/LC_MESSAGES/django.po")


def translations(catalogue):
    return {(entry.msgctxt, entry.msgid): entry.msgstr for entry in catalogue}


@pytest.mark.once
def test_every_text_is_translated_and_compiled(tmp_path):
    if not shutil.which("xgettext"):
        pytest.skip("GNU gettext isn't installed")
    for folder in ("skysite", "labeling", "inference", "training", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    extract = [sys.executable, "-m", "skysite", "makemessages", "-l", "zh_Hans", "--no-obsolete"]
    subprocess.run(extract, cwd=tmp_path, check=True, capture_output=True)
    wanted = polib.pofile(tmp_path / CATALOGUE)
    assert [entry.msgid for entry in wanted if not entry.translated()] == []
    compiled = polib.mofile(str((ROOT / CATALOGUE).with_suffix(".mo")))
    assert translations(compiled) == translations(wanted), "run `make messages`"


def test_translations_keep_their_placeholders():
    for entry in polib.pofile(ROOT / CATALOGUE):
        names = [set(re.findall(r"\{\w+\}|%\(\w+\)", text)) for text in (entry.msgid, entry.msgstr)]
        assert names[0] == names[1], entry.msgid


def test_the_switch_outranks_the_browsers_language(api, site_admin):
    client, chinese = api(site_admin), {"Accept-Language": "zh-CN"}
    client.post("/api/v1/projects/", {"name": "echo", "scheme": "radar"})
    page = client.get("/projects/echo/label/", headers=chinese).text
    assert "采纳建议" in page and "异常回波" in page
    assert "没有类别" in client.get("/api/v1/projects/echo/images/?label=x", headers=chinese).text
    client.post("/language/", {"language": "en"}, format="multipart")
    assert "Abnormal echo" in client.get("/projects/echo/label/", headers=chinese).text
