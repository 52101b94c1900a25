import gzip
import io
import random
import tracemalloc
import zlib

import pytest

from tftui.text.decode import DamagedError, NotTextError, TooLargeError, decode_text, stream_text, unpack

ERROR = '╷\n│ Error: Unsupported argument\n│ \n│   on main.tf line 14, in module "café":\n╵\n'


class Pipe:
    """Cannot seek, and hands over less than was asked for."""

    def __init__(self, data, step):
        self._file, self._step = io.BytesIO(data), step

    def read(self, size):
        return self._file.read(min(size, self._step))


def bomb(megabytes):
    return gzip.compress(bytes(1 << 20)) * megabytes


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_log_reads_the_same_however_it_was_saved(encoding, mark, newline):
    data = (mark + ERROR.replace("\n", newline)).encode(encoding)
    assert decode_text(data) == ERROR
    assert "".join(stream_text(Pipe(gzip.compress(data), 1))) == ERROR


@pytest.mark.parametrize("page", ["cp437", "cp850", "cp866", "cp1252", "latin-1"])
def test_powershell_s_misread_box_drawing_is_repaired(page):
    assert decode_text(ERROR.encode().decode(page).encode("utf-16")) == ERROR


def test_windows_code_pages_are_read():
    assert decode_text("“café” failed".encode("cp1252")) == "“café” failed"
    assert decode_text("│ Error: é\n│ x".encode("cp437")) == "│ Error: é\n│ x"


def test_one_bad_byte_does_not_spoil_the_rest():
    assert decode_text(ERROR.encode() + b"caf\xe9 \0") == ERROR + "café \0"


@pytest.mark.parametrize(
    "data", [random.Random(0).randbytes(5000), bytes(100), bytes(range(256)), b"PK\x03\x04plan", b"\0\1\2\3"]
)
def test_a_binary_file_is_not_read_as_a_log(data):
    with pytest.raises(NotTextError, match="not text"):
        decode_text(data)
    with pytest.raises(NotTextError):
        list(stream_text(io.BytesIO(data)))


def test_empty_input_is_empty_text():
    assert (decode_text(b""), list(stream_text(io.BytesIO())), unpack(b"", 0)) == ("", [], b"")


def test_gzip_is_unpacked_with_all_its_members_and_padding():
    assert unpack(gzip.compress(b"one") + gzip.compress(b"two") + bytes(9), 6) == b"onetwo"
    assert unpack(b"plain", 5) == b"plain"


def test_gzip_that_ends_on_a_block_s_edge_is_whole():
    for size in range((2 << 20) - 2, (2 << 20) + 3):
        assert len(unpack(gzip.compress(bytes(size), 1), size)) == size


def test_a_bomb_is_refused_before_it_is_unpacked():
    data = bomb(5000)
    tracemalloc.start()
    with pytest.raises(TooLargeError, match="2 MiB"):
        unpack(data, 2 << 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 << 20


def test_cut_gzip_is_told_from_corrupt_gzip():
    data = gzip.compress(ERROR.encode())
    with pytest.raises(DamagedError, match="truncated"):
        unpack(data[:-3], 1000)
    with pytest.raises(DamagedError, match="corrupt"):
        unpack(data[:-8] + bytes(8), 1000)


def test_a_truncated_stream_gives_what_it_has_before_the_error():
    blocks = stream_text(io.BytesIO(gzip.compress(ERROR.encode())[:-3]))
    assert next(blocks) == ERROR
    with pytest.raises(DamagedError, match="truncated"):
        next(blocks)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_stream_comes_in_bounded_blocks_of_whole_lines(encoding):
    text = ERROR * 40_000
    blocks = list(stream_text(Pipe(text.replace("\n", "\r\n").encode(encoding), 65_537)))
    assert "".join(blocks) == text
    assert len(blocks) > 2
    assert all(block.endswith("\n") and len(block) < 2 << 20 for block in blocks)


def test_a_line_without_end_does_not_fill_memory():
    sizes = list(map(len, stream_text(io.BytesIO(gzip.compress(b"x" * (1 << 20)) * 30))))
    assert sum(sizes) == 30 << 20
    assert max(sizes) < 10 << 20


def test_mangled_input_gives_text_or_a_clear_error():
    rng, outcomes = random.Random(1), set()
    for _ in range(600):
        data = ERROR.encode(rng.choice(["utf-8", "utf-16", "utf-32-be"]))
        data = bytearray(zlib.compress(data, wbits=31) if rng.random() < 0.5 else data)
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            text = "".join(stream_text(io.BytesIO(data[: rng.randrange(2 * len(data))])))
            outcomes.add(type(text.encode()))
        except (DamagedError, NotTextError) as error:
            outcomes.add(type(error))
    assert outcomes == {bytes, DamagedError, NotTextError}
