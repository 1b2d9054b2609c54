"""Archives are read like folders, and replaced like files."""

import gzip
import io
import struct
import tarfile
import zipfile
from compression import zstd

import pytest
from corpora import LORRY, cells, conllu, is_sound, random_corpus, rows

from dvindex.core.errors import DvindexError
from dvindex.readers import archives, stream

pytestmark = pytest.mark.slow

FILES = {f"bank/{name}.conllu": random_corpus(seed).encode() for seed, name in enumerate("cab")}
CLUTTER = {"bank/README.md": b"About", "__MACOSX/bank/._a.conllu": b"\0\5", "bank/notes.txt": b"Some notes.\n"}


def packed(name, files):
    file = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in files.items():
                archive.writestr(member, content)
    else:
        with tarfile.open(fileobj=file, mode="w:" + name.partition(".tar")[2][1:]) as archive:
            for member, content in files.items():
                entry = tarfile.TarInfo(member)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz", "a.tar.xz", "a.tar.zst"])
def test_like_a_folder(write, new_index, tmp_path, monkeypatch, name):
    expected = cells(new_index([write(member, content) for member, content in FILES.items()]))
    monkeypatch.setattr(stream, "HEAD_BYTES", 3000)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 4000)
    files = FILES | CLUTTER | {"../../up.conllu.gz": gzip.compress(FILES["bank/a.conllu"])}
    index = new_index(write(f"in/{name}", packed(name, files)).parent, meta_file=write("m.csv", "file,genre\nb,x\n"))
    assert cells(index) == expected
    assert rows(index, "SELECT DISTINCT source FROM documents WHERE meta['genre'] = 'x'") == [
        (str(tmp_path / "in" / name / "bank/b.conllu"),)
    ]
    assert {row["status"] for row in index.ingest(tmp_path / "in", prune=True)} == {"unchanged", "passed over"}
    (tmp_path / "in" / name).unlink()
    assert len(index.remove(tmp_path / "in" / name)) == 4 and not cells(index)


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_a_new_version_replaces_the_old(write, new_index, name):
    index = new_index(write(name, packed(name, FILES)), meta={"from": "first"})
    new = {"v2/a.conllu": FILES["bank/a.conllu"], "v2/b.conllu": conllu(LORRY).encode()}
    report = index.ingest(write(name, packed(name, new)))
    assert sorted(row["status"] for row in report) == ["moved", "pruned", "replaced"]
    assert cells(index) == cells(new_index([write(*member) for member in new.items()])) and is_sound(index)
    assert rows(index, "SELECT DISTINCT meta['from'] FROM documents") == [("first",)]


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz"])
def test_a_truncated_archive_takes_nothing_out(write, new_index, name):
    whole = packed(name, FILES)
    index = new_index(write(name, whole))
    before, first_member = cells(index), 512 + -(-len(FILES["bank/c.conllu"]) // 512) * 512
    with pytest.raises(DvindexError, match="truncated or damaged"):
        index.ingest(write(name, whole[: first_member if name == "a.tar" else len(whole) // 2]))
    assert cells(index) == before


@pytest.mark.parametrize("name", ["a.zip", "a.tar.xz"])
@pytest.mark.parametrize("nested", [False, True])
def test_a_bomb_is_refused(write, new_index, monkeypatch, name, nested):
    monkeypatch.setattr(archives, "FREE_BYTES", 1 << 20)
    content = b"\n" * (2 << 20)
    with pytest.raises(DvindexError, match="decompression bomb"):
        new_index(write(name, packed(name, {"a.conllu": gzip.compress(content) if nested else content})))


def test_a_fault_names_the_member(write, new_index):
    with pytest.raises(DvindexError, match=r"a.zip.bad.conllu, line 1: HEAD 9"):
        new_index(write("a.zip", packed("a.zip", FILES | {"bad.conllu": conllu("a/X/9/dep").encode()})))


def test_pzstd(write, new_index):
    frames = [zstd.compress(content) for content in FILES.values()]
    content = b"".join(struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame for frame in frames)
    assert cells(new_index(write("a.zst", content))) == cells(new_index(write("a.conllu", b"".join(FILES.values()))))


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("a.pdf", b"%PDF-1.7\n1 0 obj", "a PDF file"),
        ("a.docx", packed("a.zip", {"word/document.xml": b""}), "a Word document"),
        ("a.xlsx", packed("a.zip", {"xl/workbook.xml": b""}), "an Excel workbook"),
        ("download", packed("a.zip", FILES), "a zip archive"),
        ("page.txt", b"<!DOCTYPE html>\n<html><p>Hello</p></html>", "an HTML page"),
        ("feed.xml", b'<?xml version="1.0"?>\n<rss><item>Hello</item></rss>', "only TEI is read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_by_name(write, new_index, name, content, called):
    with pytest.raises(DvindexError, match=called):
        new_index(write(name, content))
